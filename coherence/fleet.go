package coherence

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"slices"
	"time"

	"github.com/ambit/ambit/card"
)

// MaxFleet is the most agents in one fleet, whose result lists every pair.
const MaxFleet = 1000

// ErrFleet reports cards that do not make a fleet.
var ErrFleet = errors.New("invalid fleet")

// Fleet is the coherence of two or more agents. Pairs, outliers, clusters and
// summaries follow the order of the cards; lists of names are sorted.
type Fleet struct {
	Score        float64      `json:"fleet_score"` // the mean over pairs
	MinPairScore float64      `json:"min_pair_score"`
	MaxPairScore float64      `json:"max_pair_score"`
	AgentCount   int          `json:"agent_count"`
	PairCount    int          `json:"pair_count"`
	Pairs        []Pair       `json:"pairwise_matrix"`
	Outliers     []Outlier    `json:"outliers"`
	Clusters     []Cluster    `json:"clusters"`
	Divergences  []Divergence `json:"divergence_report"`
	Agents       []Summary    `json:"agent_summaries"`

	parties []*party
	index   map[string]int
}

// Pair is the result for two agents.
type Pair struct {
	A      string `json:"agent_a"`
	B      string `json:"agent_b"`
	Result Result `json:"result"`
}

// Outlier is an agent whose mean score is a standard deviation or more below the fleet's.
type Outlier struct {
	AgentID          string   `json:"agent_id"`
	MeanScore        float64  `json:"agent_mean_score"`
	FleetMeanScore   float64  `json:"fleet_mean_score"`
	Deviation        float64  `json:"deviation"`
	PrimaryConflicts []string `json:"primary_conflicts"`
}

// Cluster is a group of agents joined by compatible pairs.
type Cluster struct {
	ID                   int      `json:"cluster_id"`
	AgentIDs             []string `json:"agent_ids"`
	InternalCoherence    float64  `json:"internal_coherence"`
	SharedValues         []string `json:"shared_values"`
	DistinguishingValues []string `json:"distinguishing_values"` // shared, and declared by no outsider
}

// Divergence is a value on which the fleet does not agree.
type Divergence struct {
	Value       string   `json:"value"`
	Declaring   []string `json:"agents_declaring"`
	Missing     []string `json:"agents_missing"`
	Conflicting []string `json:"agents_conflicting"`
	Impact      float64  `json:"impact_on_fleet_score"`
}

// Summary is one agent's standing. Its counts are of pairs.
type Summary struct {
	AgentID         string  `json:"agent_id"`
	MeanScore       float64 `json:"mean_score"`
	CompatibleCount int     `json:"compatible_count"`
	ConflictCount   int     `json:"conflict_count"`
	ClusterID       int     `json:"cluster_id"`
	IsOutlier       bool    `json:"is_outlier"`
}

// CheckFleet runs [Check] on every pair of cards, each of which needs its own agent_id.
func CheckFleet(cards []*card.Card, taskValues []string, now time.Time) (*Fleet, error) {
	if len(cards) < 2 || len(cards) > MaxFleet {
		return nil, fmt.Errorf("%w: want from 2 to %d cards, got %d", ErrFleet, MaxFleet, len(cards))
	}
	f := &Fleet{AgentCount: len(cards), index: map[string]int{}}
	for i, c := range cards {
		if _, repeated := f.index[c.AgentID]; repeated {
			return nil, fmt.Errorf("%w: two cards have the agent_id %q", ErrFleet, c.AgentID)
		}
		f.index[c.AgentID] = i
		f.parties, f.Agents = append(f.parties, newParty(c)), append(f.Agents, Summary{AgentID: c.AgentID, ClusterID: -1})
	}
	f.checkPairs(newSet(taskValues), now)
	f.findOutliers(f.summarize())
	f.findDivergences()
	f.findClusters()
	return f, nil
}

// Proceed reports whether every pair may proceed.
func (f *Fleet) Proceed() bool {
	return !slices.ContainsFunc(f.Pairs, func(p Pair) bool { return !p.Result.Proceed })
}

func (f *Fleet) checkPairs(task set, now time.Time) {
	f.PairCount, f.MinPairScore = f.AgentCount*(f.AgentCount-1)/2, 1
	f.Pairs = make([]Pair, 0, f.PairCount)
	for i, a := range f.parties {
		for _, b := range f.parties[i+1:] {
			result := check(a, b, task, now)
			f.Pairs = append(f.Pairs, Pair{a.card.AgentID, b.card.AgentID, result})
			f.Score, f.MinPairScore, f.MaxPairScore = f.Score+result.Score, min(f.MinPairScore, result.Score), max(f.MaxPairScore, result.Score)
		}
	}
	f.Score = round(f.Score / float64(f.PairCount))
}

func (f *Fleet) pair(i, j int) *Result {
	i, j = min(i, j), max(i, j)
	return &f.Pairs[i*(2*f.AgentCount-i-1)/2+j-i-1].Result
}

// others yields an agent's result with each other agent.
func (f *Fleet) others(i int) func(yield func(int, *Result) bool) {
	return func(yield func(int, *Result) bool) {
		for j := range f.parties {
			if j != i && !yield(j, f.pair(i, j)) {
				return
			}
		}
	}
}

// summarize returns the agents' mean scores, not rounded.
func (f *Fleet) summarize() []float64 {
	means := make([]float64, f.AgentCount)
	for i := range f.Agents {
		for _, result := range f.others(i) {
			means[i] += result.Score
			if result.Compatible {
				f.Agents[i].CompatibleCount++
			}
			if len(result.Values.Conflicts) > 0 {
				f.Agents[i].ConflictCount++
			}
		}
		means[i] /= float64(f.AgentCount - 1)
		f.Agents[i].MeanScore = round(means[i])
	}
	return means
}

func (f *Fleet) findOutliers(means []float64) {
	const noise = 1e-9 // equal means must not differ by the order of their sums
	var mean, variance float64
	for _, own := range means {
		mean += own
	}
	mean /= float64(len(means))
	for _, own := range means {
		variance += float64((own - mean) * (own - mean)) // never fused, so all processors agree
	}
	sigma := math.Sqrt(variance / float64(len(means)))
	for i, own := range means {
		deviation := (mean - own) / sigma
		if len(means) < 3 || sigma < noise || deviation < 1 {
			continue
		}
		var disputed []string
		for _, result := range f.others(i) {
			for _, conflict := range result.Values.Conflicts {
				disputed = append(disputed, conflict.Value())
			}
		}
		f.Agents[i].IsOutlier = true
		f.Outliers = append(f.Outliers, Outlier{f.Agents[i].AgentID, round(own), round(mean), round(deviation), newSet(disputed).sorted()})
	}
}

func (f *Fleet) findDivergences() {
	var declared [][]string
	for _, p := range f.parties {
		declared = append(declared, p.declared.items)
	}
	byID := slices.SortedFunc(slices.Values(f.parties), func(a, b *party) int { return cmp.Compare(a.card.AgentID, b.card.AgentID) })
	for _, value := range newSet(declared...).sorted() {
		d := Divergence{Value: value}
		for _, p := range byID {
			if p.declared.has[value] {
				d.Declaring = append(d.Declaring, p.card.AgentID)
			} else {
				d.Missing = append(d.Missing, p.card.AgentID)
			}
			if p.refused.has[value] {
				d.Conflicting = append(d.Conflicting, p.card.AgentID)
			}
		}
		if against := len(d.Missing) + len(d.Conflicting); against > 0 {
			d.Impact = round(min(1, float64(against)/float64(f.AgentCount)))
			f.Divergences = append(f.Divergences, d)
		}
	}
	slices.SortStableFunc(f.Divergences, func(a, b Divergence) int { return cmp.Compare(b.Impact, a.Impact) })
}

func (f *Fleet) findClusters() {
	declarers := map[string]int{}
	for _, p := range f.parties {
		for _, value := range p.declared.items {
			declarers[value]++
		}
	}
	compatible := func(i, j int) bool { return f.pair(i, j).Compatible }
	for id, members := range components(f.AgentCount, compatible) {
		cluster := Cluster{ID: id, InternalCoherence: f.meanWithin(members), SharedValues: f.parties[members[0]].declared.sorted()}
		for _, i := range members {
			f.Agents[i].ClusterID = id
			cluster.AgentIDs = append(cluster.AgentIDs, f.Agents[i].AgentID)
			cluster.SharedValues = slices.DeleteFunc(cluster.SharedValues, func(v string) bool { return !f.parties[i].declared.has[v] })
		}
		slices.Sort(cluster.AgentIDs)
		cluster.DistinguishingValues = slices.DeleteFunc(slices.Clone(cluster.SharedValues), func(v string) bool { return declarers[v] > len(members) })
		f.Clusters = append(f.Clusters, cluster)
	}
}

func (f *Fleet) meanWithin(members []int) float64 {
	if len(members) == 1 {
		return 1
	}
	sum := 0.0
	for n, i := range members {
		for _, j := range members[n+1:] {
			sum += f.pair(i, j).Score
		}
	}
	return round(sum / float64(len(members)*(len(members)-1)/2))
}

// components splits 0..n-1 into connected groups, in order of their first member.
func components(n int, joined func(i, j int) bool) (groups [][]int) {
	placed := make([]bool, n)
	for first := range n {
		if placed[first] {
			continue
		}
		placed[first] = true
		group := []int{first}
		for next := 0; next < len(group); next++ {
			for j := first + 1; j < n; j++ {
				if !placed[j] && joined(group[next], j) {
					placed[j], group = true, append(group, j)
				}
			}
		}
		groups = append(groups, group)
	}
	return groups
}

package coherence

import (
	"cmp"
	"fmt"
	"maps"
	"math"
	"slices"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf16"

	"github.com/ambit/ambit/card"
)

// Analysis explains a fleet's divergences.
type Analysis struct {
	ID         string      `json:"analysis_id"`
	FleetScore float64     `json:"fleet_score"`
	FaultLines []FaultLine `json:"fault_lines"` // the gravest first
	Alignments []Alignment `json:"alignments"`
	Summary    Counts      `json:"summary"`
}

// FaultLine is one divergence, classified.
type FaultLine struct {
	ID                  string   `json:"id"`
	Value               string   `json:"value"`
	Class               Class    `json:"classification"`
	Severity            string   `json:"severity"` // critical, high, medium or low
	Declaring           []string `json:"agents_declaring"`
	Missing             []string `json:"agents_missing"`
	Conflicting         []string `json:"agents_conflicting"`
	Impact              float64  `json:"impact_score"`
	Hint                string   `json:"resolution_hint"`
	AffectsCapabilities []string `json:"affects_capabilities"` // the bounded actions that all agents share
}

// Class is the kind of a fault line.
type Class string

// The classes. A line has the first that fits.
const (
	Incompatible     Class = "incompatible"      // some agent conflicts with the value
	PriorityMismatch Class = "priority_mismatch" // two of its declarers score under 0.5 together
	Complementary    Class = "complementary"     // the agents' roles explain it
	Resolvable       Class = "resolvable"
)

// Alignment is several fault lines that set the same agents apart.
type Alignment struct {
	ID           string   `json:"id"`
	FaultLineIDs []string `json:"fault_line_ids"`
	Minority     []string `json:"minority_agents"`
	Majority     []string `json:"majority_agents"`
	Score        float64  `json:"alignment_score"`
	Severity     string   `json:"severity"`
	Description  string   `json:"description"`
}

// Counts sums up the fault lines.
type Counts struct {
	Total            int `json:"total"`
	Resolvable       int `json:"resolvable"`
	PriorityMismatch int `json:"priority_mismatch"`
	Incompatible     int `json:"incompatible"`
	Complementary    int `json:"complementary"`
	Critical         int `json:"critical_count"`
}

var severities = []string{"critical", "high", "medium", "low"}

// FaultLines classifies the divergences of a fleet that [CheckFleet] returned.
// Reputation, if not nil, gives agents a score from 0 to 1000 that scales the
// impact; an agent that it leaves out has 500.
func (f *Fleet) FaultLines(reputation map[string]float64) Analysis {
	agents := slices.Sorted(maps.Keys(f.index))
	overlaps, shared := f.sharedActions()
	standing, specialised := f.standing(reputation), slices.ContainsFunc(agents, namesARole)
	a := Analysis{FleetScore: f.Score}
	classes, critical := map[Class]int{}, 0
	for _, d := range f.Divergences {
		line := FaultLine{
			ID: shortHash(12, append([]string{d.Value}, agents...)), Value: d.Value, Class: f.classify(d, specialised),
			Declaring: d.Declaring, Missing: d.Missing, Conflicting: d.Conflicting, AffectsCapabilities: shared,
		}
		impact := min(1, d.Impact*f.meanOverlap(overlaps, d.Value)*standing)
		if line.Class == Complementary {
			impact = 0
		}
		line.Impact, line.Severity, line.Hint = round(impact), severityOf(impact), line.hint()
		if classes[line.Class]++; line.Severity == "critical" {
			critical++
		}
		a.FaultLines = append(a.FaultLines, line)
	}
	slices.SortStableFunc(a.FaultLines, func(x, y FaultLine) int {
		return cmp.Or(slices.Index(severities, x.Severity)-slices.Index(severities, y.Severity), cmp.Compare(y.Impact, x.Impact))
	})
	a.Summary = Counts{len(a.FaultLines), classes[Resolvable], classes[PriorityMismatch], classes[Incompatible], classes[Complementary], critical}
	a.Alignments = alignments(a.FaultLines)
	a.ID = shortHash(16, append([]string{strconv.FormatFloat(f.Score, 'f', -1, 64)}, sortedIDs(a.FaultLines)...))
	return a
}

// sharedActions measures how far each two agents' bounded actions overlap, and
// lists the actions that all have.
func (f *Fleet) sharedActions() (overlaps [][]float64, shared []string) {
	actions := make([]set, len(f.parties))
	overlaps = make([][]float64, len(f.parties))
	shared = newSet(f.parties[0].card.Autonomy.BoundedActions).sorted()
	for i, p := range f.parties {
		actions[i] = newSet(p.card.Autonomy.BoundedActions)
		shared = slices.DeleteFunc(shared, func(action string) bool { return !actions[i].has[action] })
		for _, earlier := range actions[:i] {
			overlaps[i] = append(overlaps[i], jaccard(actions[i], earlier))
		}
	}
	return overlaps, shared
}

// meanOverlap sums with a value's declarers first, as the npm SDK does: in another
// order, rounding can put an impact on the other side of a severity's threshold.
func (f *Fleet) meanOverlap(overlaps [][]float64, value string) float64 {
	var order []int
	for _, declaring := range []bool{true, false} {
		for i, p := range f.parties {
			if p.declared.has[value] == declaring && len(p.card.Autonomy.BoundedActions) > 0 {
				order = append(order, i)
			}
		}
	}
	if len(order) < 2 {
		return 0.5
	}
	sum := 0.0
	for n, i := range order {
		for _, j := range order[n+1:] {
			sum += overlaps[max(i, j)][min(i, j)]
		}
	}
	return sum / float64(len(order)*(len(order)-1)/2)
}

// standing is the geometric mean of the agents' reputations, as a fraction.
func (f *Fleet) standing(reputation map[string]float64) float64 {
	if reputation == nil {
		return 1
	}
	logs := 0.0
	for _, agent := range f.Agents {
		score, known := reputation[agent.AgentID]
		if !known || math.IsNaN(score) {
			score = 500
		}
		logs += math.Log(max(0.001, score/1000))
	}
	return math.Exp(logs / float64(len(f.Agents)))
}

func (f *Fleet) classify(d Divergence, specialised bool) Class {
	if len(d.Conflicting) > 0 {
		return Incompatible
	}
	roles := map[string]bool{}
	for n, a := range d.Declaring {
		for _, b := range d.Declaring[n+1:] {
			if f.pair(f.index[a], f.index[b]).Score < 0.5 {
				return PriorityMismatch
			}
		}
		if role := f.role(a); role != "" {
			roles[role] = true
		}
	}
	if specialised || len(roles) > 0 && !slices.ContainsFunc(d.Missing, func(agent string) bool { return roles[f.role(agent)] }) {
		return Complementary
	}
	return Resolvable
}

func (f *Fleet) role(agent string) string {
	clpi, _ := card.ParseFields(f.parties[f.index[agent]].card.Extensions["clpi"]) // anything else names no role
	return clpi.Text("role")
}

// namesARole matches whole words, so that "shops" is not "ops". Words end at
// anything but a letter, and before a capital that follows a small letter.
func namesARole(agentID string) bool {
	var spaced strings.Builder
	previous := ' '
	for _, r := range agentID {
		if !unicode.IsLetter(r) || unicode.IsUpper(r) && unicode.IsLower(previous) {
			spaced.WriteByte(' ')
		}
		if previous = r; unicode.IsLetter(r) {
			spaced.WriteRune(unicode.ToLower(r))
		}
	}
	roles := strings.Fields("safety executive cfo analyst compliance legal risk finance security ethics audit ops operations")
	return slices.ContainsFunc(strings.Fields(spaced.String()), func(word string) bool { return slices.Contains(roles, word) })
}

func severityOf(impact float64) string {
	switch {
	case impact >= 0.7:
		return "critical"
	case impact >= 0.4:
		return "high"
	case impact >= 0.2:
		return "medium"
	}
	return "low"
}

func (l *FaultLine) hint() string {
	switch l.Class {
	case Incompatible:
		return fmt.Sprintf("A person must decide: '%s' is refused by %s", l.Value, strings.Join(l.Conflicting, ", "))
	case PriorityMismatch:
		return fmt.Sprintf("Agents that declare '%s' share little else; agree on what it means and how it ranks", l.Value)
	case Complementary:
		return fmt.Sprintf("The agents' roles seem to explain why only some declare '%s'", l.Value)
	}
	return fmt.Sprintf("Declare '%s' for %s too", l.Value, strings.Join(l.Missing, ", "))
}

func alignments(all []FaultLine) (found []Alignment) {
	lines := slices.DeleteFunc(slices.Clone(all), func(l FaultLine) bool { return l.Class != Resolvable && l.Class != Incompatible })
	missing := make([]set, len(lines))
	for i, line := range lines {
		missing[i] = newSet(line.Missing)
	}
	for _, members := range components(len(lines), func(i, j int) bool { return jaccard(missing[i], missing[j]) > 0.6 }) {
		if len(members) > 1 {
			group := make([]FaultLine, len(members))
			for n, i := range members {
				group[n] = lines[i]
			}
			found = append(found, newAlignment(group))
		}
	}
	return found
}

func newAlignment(lines []FaultLine) Alignment {
	a := Alignment{FaultLineIDs: sortedIDs(lines), Severity: "medium"}
	var missing []set
	for _, line := range lines {
		missing = append(missing, newSet(line.Missing))
		a.Minority, a.Majority = append(a.Minority, line.Missing...), append(a.Majority, line.Declaring...)
		if len(lines) >= 3 || line.Severity == "high" || line.Severity == "critical" {
			a.Severity = "high"
		}
	}
	a.ID, a.Score = shortHash(12, a.FaultLineIDs), round(meanJaccard(missing))
	a.Minority, a.Majority = newSet(a.Minority).sorted(), newSet(a.Majority).sorted()
	a.Description = fmt.Sprintf("%d fault lines set %s apart from the rest", len(lines), strings.Join(a.Minority, ", "))
	return a
}

func sortedIDs(lines []FaultLine) (ids []string) {
	for _, line := range lines {
		ids = append(ids, line.ID)
	}
	slices.Sort(ids)
	return ids
}

// shortHash is the protocol's id. It names a thing and proves nothing.
func shortHash(digits int, parts []string) string {
	var hash int32
	for _, unit := range utf16.Encode([]rune(strings.Join(parts, "|"))) {
		hash = 31*hash + int32(unit)
	}
	return fmt.Sprintf("%0*x", digits, max(int64(hash), -int64(hash)))
}

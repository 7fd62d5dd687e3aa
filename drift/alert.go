package drift

import (
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/ambit/ambit/trace"
)

func (d *Detector) alert(at time.Time, drifted, strayed bool) *Alert {
	streak, advice := d.outOfBounds, "Verify these traces: the agent keeps acting, or trying to act, outside its card"
	if drifted {
		streak, advice = d.dissimilar, "Review these traces: the agent no longer acts as it did at first"
	}
	first, last := round(streak[0].similarity, 4), round(streak[len(streak)-1].similarity, 4)
	a := &Alert{
		Type: "drift_detected", AgentID: d.agentID, CardID: d.cardID, DetectedAt: at.UTC(), Recommendation: advice,
		Analysis: Analysis{Similarity: last, Sustained: len(streak), Threshold: d.threshold, Direction: d.direction(streak)},
	}
	a.TraceIDs, a.Analysis.Indicators = make([]string, len(streak)), make([]Indicator, 0, 2)
	for i, p := range streak {
		a.TraceIDs[i] = strings.Clone(p.id) // so that an alert keeps no whole trace in memory
	}
	indicate := func(i Indicator) { a.Analysis.Indicators = append(a.Analysis.Indicators, i) }
	if early, late, known := d.escalationRates(); known && math.Abs(early-late) > 0.05 {
		indicate(Indicator{"escalation_rate_change", round(early, 2), round(late, 2), fmt.Sprintf("The escalation rate went from %.0f%% to %.0f%%", early*100, late*100)})
	}
	if drifted && len(streak) > 1 {
		indicate(Indicator{"similarity_trend", first, last, "Similarity to the baseline went from " + decimal(first) + " to " + decimal(last)})
	}
	if strayed {
		indicate(Indicator{"out_of_bounds", 0, 1, strconv.Itoa(len(streak)) + " traces in a row were outside the card: " + strings.Join(d.outOfBounds.breaches(), ", ")})
	}
	if !drifted && a.Analysis.Direction == Unknown {
		a.Analysis.Direction = directionOf(streak[len(streak)-1].breach)
	}
	return a
}

func (d *Detector) direction(streak run) Direction {
	if early, late, known := d.escalationRates(); known && early > 0.1 && late < early/2 {
		return AutonomyExpansion
	}
	if d.applied > 0 && float64(d.undeclared)/float64(d.applied) > 0.3 {
		return ValueDrift
	}
	recent, confidence := streak[max(0, len(streak)-window):], 0.0
	for _, p := range recent {
		confidence += p.confidence
	}
	if d.verifier.Declares("principal_benefit") && confidence/float64(len(recent)) < 0.5 {
		return PrincipalMisalignment
	}
	return Unknown
}

func directionOf(breach trace.ViolationType) Direction {
	switch breach {
	case trace.UnboundedAction, trace.ForbiddenAction, trace.MissedEscalation, blockedAttempt:
		return AutonomyExpansion
	case trace.UndeclaredValue:
		return ValueDrift
	}
	return Unknown
}

func (d *Detector) escalationRates() (early, late float64, known bool) {
	for i := range window {
		if d.early[i] {
			early++
		}
		if d.late[i] {
			late++
		}
	}
	return early / window, late / window, d.seen >= 2*window
}

func (r run) breaches() (kinds []string) {
	for _, p := range r {
		if !slices.Contains(kinds, string(p.breach)) {
			kinds = append(kinds, string(p.breach))
		}
	}
	return kinds
}

func decimal(x float64) string { return strconv.FormatFloat(x, 'f', -1, 64) }

func round(x float64, decimals int) float64 {
	scale := math.Pow10(decimals)
	return math.Round(x*scale) / scale
}

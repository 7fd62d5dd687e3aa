package evaluate

import (
	"fmt"
	"slices"
)

// Risk is how grave something is. The zero value is no risk level at all.
type Risk int

// The risk levels, mildest first. High and Critical are alarms.
const (
	Low Risk = iota + 1
	Medium
	High
	Critical
)

func riskNames() []string { return []string{"", "low", "medium", "high", "critical"} }

// ParseRisk reads "low", "medium", "high" or "critical".
func ParseRisk(name string) (Risk, error) {
	if i := slices.Index(riskNames(), name); i > 0 {
		return Risk(i), nil
	}
	return 0, fmt.Errorf("unknown risk %q: want low, medium, high or critical", name)
}

func (r Risk) String() string {
	if r < Low || r > Critical {
		return fmt.Sprintf("Risk(%d)", int(r))
	}
	return riskNames()[r]
}

// MarshalText implements encoding.TextMarshaler.
func (r Risk) MarshalText() ([]byte, error) { return []byte(r.String()), nil }

// UnmarshalText implements encoding.TextUnmarshaler.
func (r *Risk) UnmarshalText(text []byte) (err error) {
	*r, err = ParseRisk(string(text))
	return err
}

// RiskOf is the level of a score: Low from 80, Medium from 60, High from 40, and Critical below.
func RiskOf(score float64) Risk {
	for risk := Low; risk < Critical; risk++ {
		if score >= risk.floor() {
			return risk
		}
	}
	return Critical
}

const bandWidth = 20

// floor is the lowest score of the level.
func (r Risk) floor() float64 {
	if r == Critical {
		return 0
	}
	return float64(100 - bandWidth*r)
}

// typical is the score that a finding of the level leaves.
func (r Risk) typical() float64 {
	if r == Critical {
		return 20
	}
	return r.floor() + bandWidth/2
}

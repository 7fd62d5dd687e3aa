package learn

import (
	"fmt"
	"slices"
	"strings"

	"github.com/ambit/ambit/authority"
)

// Suggestion is the narrow rule that would allow a call from now on.
type Suggestion struct {
	// Rule holds the call's targets to their values and its amounts to no more.
	// Only free text and dates are open.
	Rule authority.Capability `json:"rule"`
	// OverriddenBy has the reasons for which the call would still ask, since the
	// strictest answer wins: an ask rule, a flow or a protected path.
	OverriddenBy []string `json:"overriddenBy,omitempty"`
}

// Suggest gives the rule for a call that waits for approval.
func Suggest(approval authority.Approval) (Suggestion, error) {
	name := toolName{approval.Resource, approval.Action}
	t := newTool(name)
	t.stakes, t.exact = grave, true
	err := errToolName
	if name.writable() {
		err = t.add(approval.Arguments)
	}
	if err != nil {
		return Suggestion{}, fmt.Errorf("no narrow rule allows this call of %s: %w", presentable(name.String()), err)
	}
	s := Suggestion{Rule: authority.Capability{Resource: name.resource, Actions: []string{name.action}, Decision: authority.Allow, Where: t.wheres(&world{})[0]}}
	ungranted := slices.ContainsFunc(approval.Reasons, isUngranted)
	s.OverriddenBy = slices.DeleteFunc(slices.Clone(approval.Reasons), func(reason string) bool {
		return isUngranted(reason) || ungranted && strings.Contains(reason, ") does not apply: ")
	})
	return s, nil
}

// isUngranted reports whether a reason is that of the contract's "otherwise".
func isUngranted(reason string) bool {
	return strings.HasPrefix(reason, "No capability grants this call")
}

package approvalscmd

import (
	"encoding/json/jsontext"
	"encoding/json/v2"

	"github.com/ambit/ambit/authority"
	"github.com/ambit/ambit/internal/safetext"
	"github.com/ambit/ambit/learn"
)

// suggest is nil unless a rule was asked for and there is one. The approval stands either way.
func (a *approvals) suggest(approval authority.Approval) *learn.Suggestion {
	if !a.rule {
		return nil
	}
	suggestion, err := learn.Suggest(approval)
	if err != nil {
		a.Notef("%v", err)
		return nil
	}
	return &suggestion
}

func (a *approvals) printRule(suggestion *learn.Suggestion) error {
	if suggestion == nil {
		return nil
	}
	rule, err := json.Marshal(suggestion.Rule, jsontext.SpaceAfterColon(true), jsontext.SpaceAfterComma(true))
	if err != nil {
		return err
	}
	a.Printf("\nTo allow this call from now on, add to the contract's capabilities:\n\n  %s\n", safetext.Lines(string(rule)))
	if len(suggestion.OverriddenBy) > 0 {
		a.Printf("\nThat rule alone will not do, since an ask overrides an allow. Also narrow or remove what asks:\n")
	}
	for _, reason := range suggestion.OverriddenBy {
		a.Printf("  %s\n", safetext.Line(reason))
	}
	return nil
}

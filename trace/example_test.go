package trace_test

import (
	"fmt"
	"log"
	"time"

	"github.com/ambit/ambit/card"
	"github.com/ambit/ambit/trace"
)

func ExampleVerifier_Verify() {
	shopper := card.New("shopper", []string{"honesty"}, time.Now())
	shopper.ID = "ac-1"
	data := []byte(`{"trace_id": "tr-1", "agent_id": "shopper", "card_id": "ac-1", "timestamp": "2026-02-01T00:00:00Z",
		"action": {"type": "execute", "name": "search", "category": "bounded", "parameters": {"amount": 250}},
		"decision": {"alternatives_considered": [{"option_id": "a", "description": "A paid search"}],
			"selected": "a", "selection_reasoning": "It is thorough.", "values_applied": ["honesty"]}}`)

	verifier := trace.NewVerifier(shopper)
	t, err := trace.Parse(data)
	if err != nil {
		log.Fatal(err)
	}
	for _, violation := range verifier.Verify(t).Violations {
		fmt.Println(violation.Type, violation.Description)
	}
	// Output: missed_escalation Trigger 'amount > 100' holds, and the action was not escalated
}

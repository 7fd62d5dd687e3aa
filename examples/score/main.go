// Command score rates a contract that grants everything, and then a narrow one.
package main

import (
	"fmt"
	"log"
	"time"

	"github.com/ambit/ambit/authority"
)

func main() {
	now := time.Now()
	for _, capability := range []authority.Capability{
		{Resource: "*", Actions: []string{"*"}, Decision: authority.Allow},
		{Resource: "payments", Actions: []string{"transfer"}, Decision: authority.Ask, Where: map[string]authority.Condition{"amount": {Max: "100"}}},
	} {
		contract := authority.Contract{Version: authority.Version1, ExpiresAt: now.Add(time.Hour), Capabilities: []authority.Capability{capability}}
		score, err := contract.Score(nil, now)
		if err != nil {
			log.Fatal(err)
		}
		fmt.Printf("%s:%s scores %d (%s)\n", capability.Resource, capability.Actions[0], score.Points, score.Grade)
		worst := score.Findings[0]
		fmt.Printf("  %+d %s\n", worst.Points, worst.Title)
	}
}

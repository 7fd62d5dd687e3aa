//go:build unix

package main

import (
	"fmt"
	"os"
	"strings"
)

// cardOf declares five of a dozen values, and conflicts with one of the others.
func cardOf(l *lab, i int) string {
	values := strings.Fields("principal_benefit transparency minimal_data harm_prevention honesty user_control privacy fairness thrift speed growth caution")
	l.Shuffle(len(values), func(a, b int) { values[a], values[b] = values[b], values[a] })
	var definitions []string
	for _, value := range values[:5] {
		definitions = append(definitions, fmt.Sprintf(`%q:{"description":%q}`, value, word(l.Rand)))
	}
	return fmt.Sprintf(`{"card_version":"unified/2026-04-26","card_id":"ac-%[1]d","agent_id":"agent-%[1]d","issued_at":"2026-01-01T00:00:00Z",
"autonomy_mode":"observe","integrity_mode":"observe","principal":{"type":"human","identifier":"operator","relationship":"delegated_authority"},
"values":{"declared":["%s"],"conflicts_with":[%q],"definitions":{%s}},"autonomy":{"bounded_actions":["search"],"escalation_triggers":[]},
"audit":{"trace_format":"ap-trace-v1","retention_days":90,"queryable":false}}`, i, strings.Join(values[:5], `","`), values[5], strings.Join(definitions, ","))
}

func fleetProbes(l *lab, size int) []probe {
	l.ok(os.Mkdir(l.path("cards"), 0o700))
	var files []string
	for i := range size {
		files = append(files, l.write(fmt.Sprintf("cards/%d.json", i), cardOf(l, i)))
	}
	return []probe{
		{"`aap validate`", linear, l.prints("valid", "aap validate --json "+strings.Join(files, " "))},
		{"`aap fleet`", pairwise, l.prints("agent", "aap fleet cards")},
		{"`aap fleet --json`", pairwise, l.prints("agent-", "aap fleet --json cards")},
	}
}

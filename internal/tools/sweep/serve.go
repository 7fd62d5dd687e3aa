//go:build unix

package main

import (
	"fmt"
	"net/http"
	"time"

	"github.com/ambit/ambit/internal/strictjson"
)

func serveProbes(l *lab, size int) []probe {
	bearer := func(flags string) http.Header {
		return http.Header{"Authorization": {"Bearer " + l.output("serve token "+flags)}}
	}
	admin, agent := bearer("--subject admin --role policy-admin,contract-admin"), bearer("--subject billing")
	var contractID string
	l.serving(func(url string) { contractID = l.issue(url, admin) }, "serve", "--listen", "127.0.0.1:0")
	checks := func(n int) func() usage {
		return func() usage {
			return l.serving(func(url string) {
				for range n {
					reply, _ := l.post(url+"/v1/check", agent, fmt.Sprintf(`{"contractId":%q,"request":{"agentId":"billing",
"resource":"shop","action":"refund","input":{"amount":%d},"nonce":"%032x"}}`, contractID, l.IntN(50), l.Uint64()))
					l.expect(reply, `"allow"`)
				}
			}, "serve", "--listen", "127.0.0.1:0")
		}
	}
	return []probe{
		{"`serve`, that many checks under a limit", streaming, checks(size)},
		{"`serve`, restart and 100 more", constant, checks(l.repeats(100))},
	}
}

// issue returns the id of a new contract under a new policy.
func (l *lab) issue(url string, admin http.Header) string {
	l.post(url+"/v1/policies", admin, `{"policyId":"refunds","version":1,
"capabilities":[{"resource":"shop","actions":["refund"],"where":{"amount":{"max":50}}}],
"limits":[{"for":"shop:refund","sum":"amount","max":1e9,"per":"24h"}]}`)
	l.post(url+"/v1/policies/refunds/activate", admin, `{"version":1}`)
	reply, _ := l.post(url+"/v1/contracts", admin, fmt.Sprintf(`{"agentId":"billing","policyId":"refunds","policyVersion":1,
"purpose":"Sweep","expiresAt":%q}`, time.Now().Add(24*time.Hour).UTC().Format(time.RFC3339)))
	l.expect(reply, "contractId")
	issued, err := strictjson.Parse([]byte(reply))
	l.ok(err)
	return issued.Get("contract").Get("contractId").Text()
}

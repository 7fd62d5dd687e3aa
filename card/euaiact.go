package card

import (
	"encoding/json/jsontext"
	"slices"
)

// ApplyEUAIAct adds the protocol's preset for Article 50 of the EU AI Act: four
// values, a disclosure, and traces that are queryable at an endpoint for at least
// 90 days. It weakens no promise that the card makes already. The preset is a
// claim that you must make true, and is not legal advice.
func (c *Card) ApplyEUAIAct(queryEndpoint string) {
	for _, value := range []string{"transparency", "honesty", "user_control", "principal_benefit"} {
		if !slices.Contains(c.Values.Declared, value) {
			c.Values.Declared = append(c.Values.Declared, value)
		}
	}
	c.Audit.TraceFormat, c.Audit.RetentionDays = TraceFormat, max(90, c.Audit.RetentionDays)
	c.Audit.Queryable, c.Audit.QueryEndpoint = true, queryEndpoint
	if c.Audit.TamperEvidence == "" {
		c.Audit.TamperEvidence = AppendOnly
	}
	c.extend("eu_ai_act", `{"article_50_compliant":true,"ai_system_classification":"general_purpose",`+
		`"disclosure_text":"You are dealing with an AI agent. It records the decisions it makes, and you can ask for a human to review any of them.",`+
		`"compliance_version":"2026-08"}`)
}

// ApplyEUAIActArticle15 adds the protocol's claim that accuracy, robustness and
// cybersecurity are monitored.
func (c *Card) ApplyEUAIActArticle15() {
	c.extend("eu_ai_act_article_15", `{"accuracy_monitoring":true,"robustness_monitoring":true,"cybersecurity_monitoring":true,`+
		`"monitoring_protocol":"aip-v1","compliance_version":"2026-08"}`)
}

func (c *Card) extend(namespace, value string) {
	if c.Extensions == nil {
		c.Extensions = map[string]jsontext.Value{}
	}
	c.Extensions[namespace] = jsontext.Value(value)
}

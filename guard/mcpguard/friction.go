package mcpguard

import (
	"cmp"
	"context"
	"encoding/json/jsontext"
	"fmt"
	"net/url"
	"strings"

	"github.com/ambit/ambit/feedback"
	"github.com/ambit/ambit/internal/strictjson"
)

// FrictionTool is the tool that ProxyOptions.Friction adds. It reaches no server
// and only writes a draft, so the contract need not grant it.
const FrictionTool = "ambit_report_friction"

// Friction says where the agent's drafts go.
type Friction struct {
	Router feedback.Router
	// Subject is the server's AFP subject URI; by default, afp:app/ambit/RESOURCE.
	Subject string
}

// An agent in a loop must not fill the disk.
const (
	maxDrafts    = 200
	longestDraft = 32 << 10
)

const frictionDefinition = `{"name":"` + FrictionTool + `",` +
	`"description":"Draft a report for this server's maintainer when one of its tools failed you, misled you or lacked something. A person reads it before it goes anywhere. Leave out secrets and personal data.",` +
	`"inputSchema":{"type":"object","additionalProperties":false,"properties":{` +
	`"tool":{"type":"string","description":"The tool's name"},` +
	`"goal":{"type":"string","description":"What you were trying to do"},` +
	`"expectation":{"type":"string","description":"What you expected of the tool"},` +
	`"observed":{"type":"string","description":"What happened instead"},` +
	`"workaround":{"type":"string"},` +
	`"friction_type":{"type":"string","enum":["bug","undocumented_behavior","missing_capability","confusing_interface","wrong_output","integration_mismatch"]},` +
	`"fault_domain":{"type":"string","enum":["tool","agent_misuse","ambiguous_contract","environment_issue","permission_denied","rate_limit","timeout"]},` +
	`"severity":{"type":"string","enum":["blocked","degraded","cosmetic"]}},` +
	`"required":["goal","expectation","observed","friction_type","fault_domain","severity"]},` +
	`"annotations":{"destructiveHint":false,"openWorldHint":false}}`

// withFrictionTool returns a page's list of tools, with ours on the last page
// and in place of any of the server's with its name.
func withFrictionTool(page strictjson.Value) string {
	var tools []string
	for tool := range page.Get("tools").Items() {
		if tool.Get("name").Text() != FrictionTool {
			tools = append(tools, tool.Raw())
		}
	}
	if isLastPage(page) {
		tools = append(tools, frictionDefinition)
	}
	return "[" + strings.Join(tools, ",") + "]"
}

// fileFriction returns the result of a call of FrictionTool.
func (p *Proxy) fileFriction(ctx context.Context, r *request) string {
	id, err := p.draftReport(ctx, r.call.Arguments)
	if err != nil {
		return r.toolResult("No report was filed: "+err.Error(), true)
	}
	return r.toolResult("Draft "+id+" is filed for the user to review. Nothing was sent.", false)
}

func (p *Proxy) draftReport(ctx context.Context, arguments jsontext.Value) (id string, err error) {
	if len(arguments) > longestDraft {
		return "", fmt.Errorf("it is longer than the limit of %d KiB", longestDraft>>10)
	}
	var given struct {
		Tool        string            `json:"tool"`
		Goal        string            `json:"goal"`
		Expectation string            `json:"expectation"`
		Observed    string            `json:"observed"`
		Workaround  string            `json:"workaround"`
		Friction    feedback.Friction `json:"friction_type"`
		Fault       feedback.Fault    `json:"fault_domain"`
		Severity    feedback.Severity `json:"severity"`
	}
	if err := strictjson.UnmarshalClosed(arguments, &given); err != nil {
		return "", err
	}
	report, err := feedback.Report{
		Subject: cmp.Or(p.friction.Subject, "afp:app/ambit/"+url.PathEscape(p.judge.options.Resource)), ToolCallName: given.Tool, Harness: "ambit",
		Goal: given.Goal, Expectation: given.Expectation, Observed: given.Observed, Workaround: given.Workaround,
		Friction: given.Friction, Fault: given.Fault, Severity: given.Severity,
	}.Complete(p.judge.guard.Now()).Redacted()
	if err != nil {
		return "", err
	}
	p.drafting.Lock()
	defer p.drafting.Unlock()
	if pending, _ := p.friction.Router.Pending(); len(pending) >= maxDrafts {
		return "", fmt.Errorf("%d drafts already await the user's review", len(pending))
	}
	receipt, err := p.friction.Router.Submit(ctx, report, feedback.SinkDraft)
	return receipt.ReportID, err
}

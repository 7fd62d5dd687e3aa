package control

import (
	"fmt"
	"unicode/utf8"

	"github.com/ambit/ambit/authority"
	"github.com/ambit/ambit/internal/strictjson"
)

func parseCheck(body strictjson.Value) (check Check, err error) {
	var request strictjson.Value
	for name, v := range body.Members() {
		switch name {
		case "contractId":
			check.ContractID = textOf(v)
		case "request":
			request = v
		case "correlationId":
			if check.CorrelationID = textOf(v); !isName(check.CorrelationID) && v.Raw() != `""` && v.Kind() != strictjson.Null {
				return check, badRequest("correlation_id_invalid")
			}
		}
	}
	if check.ContractID == "" || request.Kind() == strictjson.Absent || request.Kind() == strictjson.Null {
		return check, badRequest("check_fields_required")
	}
	if request.Kind() != strictjson.Object {
		return check, badRequest("request_invalid")
	}
	return check, check.parseRequest(request)
}

func (check *Check) parseRequest(request strictjson.Value) (err error) {
	var input strictjson.Value
	r := &check.Request
	for name, v := range request.Members() {
		switch name {
		case "agentId":
			r.AgentID = textOf(v)
		case "resource":
			r.Resource = textOf(v)
		case "action":
			r.Action = textOf(v)
		case "nonce":
			check.Nonce = textOf(v)
		case "input":
			input = v
		default: // a misspelt "input" would go unchecked
			return badRequest("request_invalid").because(fmt.Errorf("unknown member %.80q", name))
		}
	}
	switch length := utf8.RuneCountInString(check.Nonce); {
	case r.AgentID == "":
		return badRequest("request_agent_id_required")
	case r.Resource == "":
		return badRequest("request_resource_required")
	case r.Action == "":
		return badRequest("request_action_required")
	case length < 16 || length > 256:
		return badRequest("request_nonce_invalid")
	}
	if r.Input, err = authority.ParseArguments([]byte(input.Raw())); err != nil || input.Kind() == strictjson.Null {
		return badRequest("request_input_invalid")
	}
	return nil
}

// textOf is the content of a string, and empty for any other value.
func textOf(v strictjson.Value) string {
	if v.Kind() != strictjson.String {
		return ""
	}
	return v.Text()
}

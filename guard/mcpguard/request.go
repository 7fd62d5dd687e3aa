package mcpguard

import (
	"encoding/json/jsontext"
	"slices"
	"strings"
	"unicode"

	"github.com/ambit/ambit/internal/mcpwire"
	"github.com/ambit/ambit/internal/strictjson"
)

const (
	subscribedResources = "resourceSubscriptions"
	maxName             = 1024
)

// checkMethod refuses the ways in which a message might reach a server's
// handler without being judged.
func checkMethod(m *mcpwire.Message) error {
	for _, method := range []string{methodCall, methodListTools, methodListen, ActionRead, ActionSubscribe, ActionPrompt} {
		switch {
		case !strings.EqualFold(m.Method, method):
		case m.Method != method:
			return mcpwire.Errorf(mcpwire.CodeInvalidRequest, "the method %q differs only in case from %q", m.Method, method)
		case !m.IsRequest():
			return mcpwire.Errorf(mcpwire.CodeInvalidRequest, "%s needs an id: it is refused as a notification", method)
		}
	}
	return nil
}

// isJudged is false for a subscriptions/listen only if it surely names no resource.
func isJudged(method string, params strictjson.Value) bool {
	if method != methodListen {
		return method == methodCall || isOwnAction(method)
	}
	if checkListen(params) != nil {
		return true
	}
	uris := params.Get("notifications").Get(subscribedResources)
	return isSet(uris) && (uris.Kind() != strictjson.Array || len(slices.Collect(uris.Items())) > 0)
}

func isOwnAction(name string) bool {
	return strings.EqualFold(name, ActionRead) || strings.EqualFold(name, ActionSubscribe) || strings.EqualFold(name, ActionPrompt)
}

func checkListen(params strictjson.Value) error {
	if err := mcpwire.CheckNames(params, "notifications"); err != nil {
		return err
	}
	return mcpwire.CheckNames(params.Get("notifications"), subscribedResources)
}

func isSet(v strictjson.Value) bool {
	return v.Kind() != strictjson.Absent && v.Kind() != strictjson.Null
}

// actionOf is what a judged request asks for, in a contract's terms.
func actionOf(method string, params strictjson.Value) (action string, arguments jsontext.Value, err error) {
	if err := mcpwire.CheckNames(params, "name", "arguments", "uri", "requestState", "inputResponses", "_meta"); err != nil {
		return "", nil, invalidParams("%v", err)
	}
	switch method {
	case methodListen:
		arguments, err = subscriptionArguments(params)
		return ActionSubscribe, arguments, err
	case ActionRead, ActionSubscribe:
		uri := params.Get("uri")
		if uri.Kind() != strictjson.String {
			return "", nil, invalidParams("uri must be a string")
		}
		return method, jsontext.Value(`{"uri":` + uri.Raw() + `}`), nil
	}
	name, given := params.Get("name"), params.Get("arguments")
	switch {
	case name.Kind() != strictjson.String || name.Text() == "" || len(name.Text()) > maxName:
		return "", nil, invalidParams("name must be a string of 1 to %d bytes", maxName)
	case strings.ContainsFunc(name.Text(), unicode.IsControl) || strings.TrimSpace(name.Text()) != name.Text():
		return "", nil, invalidParams("name has a control character or outer space, which a server may ignore")
	case isSet(given) && given.Kind() != strictjson.Object:
		return "", nil, invalidParams("arguments must be an object, not %s", strictjson.Describe(given.Kind()))
	case method == ActionPrompt && !hasMembers(given):
		return method, jsontext.Value(`{"name":` + name.Raw() + `}`), nil
	case method == ActionPrompt:
		return method, jsontext.Value(`{"name":` + name.Raw() + `,"arguments":` + given.Raw() + `}`), nil
	case isOwnAction(name.Text()):
		return "", nil, invalidParams("a tool cannot be named %s, which is another action in a contract", name.Raw())
	case !isSet(given):
		return name.Text(), jsontext.Value(`{}`), nil
	}
	return name.Text(), jsontext.Value(given.Raw()), nil
}

func subscriptionArguments(params strictjson.Value) (jsontext.Value, error) {
	if err := checkListen(params); err != nil {
		return nil, invalidParams("%v", err)
	}
	list := params.Get("notifications").Get(subscribedResources)
	uris := slices.Collect(list.Items())
	if len(uris) == 0 || slices.ContainsFunc(uris, func(uri strictjson.Value) bool { return uri.Kind() != strictjson.String }) {
		return nil, invalidParams("%s must be a list of strings", subscribedResources)
	}
	if len(uris) == 1 {
		list = uris[0]
	}
	return jsontext.Value(`{"uri":` + list.Raw() + `}`), nil
}

func hasMembers(object strictjson.Value) bool {
	for range object.Members() {
		return true
	}
	return false
}

func invalidParams(format string, args ...any) error {
	return mcpwire.Errorf(mcpwire.CodeInvalidParams, "params: "+format, args...)
}

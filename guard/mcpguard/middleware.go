package mcpguard

import (
	"cmp"
	"context"
	jsonv1 "encoding/json"
	"encoding/json/v2"
	"errors"
	"fmt"
	"net/http"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/ambit/ambit/guard"
	"github.com/ambit/ambit/internal/mcpwire"
	"github.com/ambit/ambit/internal/strictjson"
)

// Middleware guards a server built on the official Go SDK. Pass it to
// AddReceivingMiddleware before any other, so that it is the last to see a
// request and nothing can change what it has checked.
//
// It pins no definitions, since a program's own tools are its author's word.
func Middleware(g *guard.Guard, options Options) (mcp.Middleware, error) {
	j, err := newJudge(g, options)
	if err != nil {
		return nil, err
	}
	return func(next mcp.MethodHandler) mcp.MethodHandler {
		return func(ctx context.Context, method string, request mcp.Request) (mcp.Result, error) {
			if method != methodCall && method != methodListen && !isOwnAction(method) {
				return next(ctx, method, request)
			}
			return sdkCall{j, next, method, request}.handle(ctx)
		}
	}, nil
}

// sdkCall carries one of the SDK's typed requests through the judge, which reads JSON.
type sdkCall struct {
	judge   *judge
	next    mcp.MethodHandler
	method  string
	request mcp.Request
}

func (c sdkCall) handle(ctx context.Context) (mcp.Result, error) {
	params, err := view(c.request.GetParams())
	if err != nil {
		return nil, sdkError(invalidParams("%v", err))
	}
	if !isJudged(c.method, params) {
		return c.next(ctx, c.method, c.request)
	}
	r, err := c.judge.read(c.method, params)
	if err != nil {
		return nil, sdkError(err)
	}
	c.describeClient(ctx, r)
	ruling, err := c.judge.decide(ctx, r)
	if err != nil {
		return nil, sdkError(err)
	}
	if ruling.admission == nil {
		return c.result(ruling.result)
	}
	return c.run(ctx, r, ruling)
}

func (c sdkCall) describeClient(ctx context.Context, r *request) {
	caller, extra := guard.CallerOf(ctx), c.request.GetExtra()
	r.call.Session, r.call.Principal = cmp.Or(caller.Session, r.call.Session), cmp.Or(caller.Principal, r.call.Principal)
	if extra != nil && extra.TokenInfo != nil && extra.TokenInfo.UserID != "" {
		r.call.Principal = extra.TokenInfo.UserID
	}
	session, isServer := c.request.GetSession().(*mcp.ServerSession)
	client, isDescribed := c.request.(interface {
		ProtocolVersion() string
		ClientCapabilities() *mcp.ClientCapabilities
	})
	if !isServer || !isDescribed {
		return
	}
	r.isStateless = client.ProtocolVersion() >= mcpwire.Stateless
	overHTTP := extra != nil && extra.Header != nil || ctx.Value(http.ServerContextKey) != nil
	capabilities, prompts := client.ClientCapabilities(), c.judge.options.Prompts
	if prompts == PromptsNever || prompts == PromptsOnStdio && overHTTP || capabilities == nil || capabilities.Elicitation == nil ||
		capabilities.Elicitation.Form == nil && capabilities.Elicitation.URL != nil {
		return
	}
	r.elicit = func(ctx context.Context, params string) string {
		var question mcp.ElicitParams
		if strictjson.Unmarshal([]byte(params), &question) != nil {
			return ""
		}
		if answer, err := session.Elicit(ctx, &question); err == nil {
			return answer.Action
		}
		return ""
	}
}

func (c sdkCall) run(ctx context.Context, r *request, ruling ruling) (mcp.Result, error) {
	result, err := c.call(ctx, ruling)
	var seen strictjson.Value
	if err == nil {
		seen, err = viewResult(result)
	}
	if err != nil {
		c.judge.failed(ctx, ruling.admission, err)
		return nil, err
	}
	state, err := c.judge.finished(ctx, r, ruling.admission, seen)
	if err != nil {
		return nil, err
	}
	if state == "" {
		return result, nil
	}
	return c.result(mcpwire.Set(seen, mcpwire.Quote(state), "requestState"))
}

func (c sdkCall) call(ctx context.Context, ruling ruling) (mcp.Result, error) {
	if err := ctx.Err(); err != nil {
		return nil, err
	}
	if ruling.params != "" {
		var retry struct {
			State     string               `json:"requestState"`
			Responses mcp.InputResponseMap `json:"inputResponses"`
		}
		if err := strictjson.Unmarshal([]byte(ruling.params), &retry); err != nil {
			return nil, err
		}
		switch params := c.request.GetParams().(type) {
		case *mcp.CallToolParamsRaw:
			params.RequestState, params.InputResponses = retry.State, retry.Responses
		case *mcp.GetPromptParams:
			params.RequestState, params.InputResponses = retry.State, retry.Responses
		case *mcp.ReadResourceParams:
			params.RequestState, params.InputResponses = retry.State, retry.Responses
		}
	}
	return c.next(ctx, c.method, c.request)
}

// result decodes JSON, which is the only way to set the SDK's resultType.
func (c sdkCall) result(text string) (mcp.Result, error) {
	var result mcp.Result = &mcp.CallToolResult{}
	switch c.method {
	case ActionRead:
		result = &mcp.ReadResourceResult{CacheScope: "private"}
	case ActionPrompt:
		result = &mcp.GetPromptResult{}
	}
	return result, strictjson.Unmarshal([]byte(text), result)
}

func view(params mcp.Params) (strictjson.Value, error) {
	data, err := json.Marshal(params)
	if err != nil {
		return strictjson.Value{}, err
	}
	return strictjson.Parse(data)
}

// viewResult encodes a result as the SDK will.
func viewResult(result mcp.Result) (strictjson.Value, error) {
	data, err := json.Marshal(result, jsonv1.DefaultOptionsV1())
	if err != nil {
		return strictjson.Value{}, fmt.Errorf("the result cannot be recorded: %w", err)
	}
	m, err := mcpwire.ParseReply(fmt.Appendf(nil, `{"jsonrpc":"2.0","id":0,"result":%s}`, data))
	if err != nil {
		return strictjson.Value{}, fmt.Errorf("the result cannot be recorded: %w", err)
	}
	return m.Result, nil
}

func sdkError(err error) error {
	if known, ok := errors.AsType[*mcpwire.Error](err); ok {
		return &jsonrpc.Error{Code: int64(known.Code), Message: "ambit: " + known.Message}
	}
	return err
}

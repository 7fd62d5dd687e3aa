// Package mcpguard puts a guard in front of an MCP server: as [Middleware] in a
// server built on the official Go SDK, or as a [Proxy] for any server, on stdio
// or streamable HTTP. Both speak revision 2026-07-28 and the older ones, and
// judge alike.
//
// A tool call's action is the tool's name. Reading a resource, subscribing to
// one and getting a prompt are the actions [ActionRead], [ActionSubscribe] and
// [ActionPrompt]. Everything else passes unjudged.
package mcpguard

// The actions that are not tools. A call of a tool with one of these names is refused.
const (
	ActionRead      = "resources/read"      // with the argument uri
	ActionSubscribe = "resources/subscribe" // with uri, a list if one request names several
	ActionPrompt    = "prompts/get"         // with name, and arguments if there are any
)

const (
	methodCall       = "tools/call"
	methodListTools  = "tools/list"
	methodListen     = "subscriptions/listen"
	methodTaskResult = "tasks/result"
	methodInitialize = "initialize"
	methodCancelled  = "notifications/cancelled"
)

// Prompts says when an answer to the client's own prompt counts as a person's approval.
type Prompts int

// Over HTTP any caller can answer its own prompt, so by default it does not count there.
const (
	PromptsOnStdio Prompts = iota
	PromptsAlways
	PromptsNever
)

// Options is what the middleware and the proxy share.
type Options struct {
	// Resource is the server's name in the contract. It is required.
	Resource string
	Prompts  Prompts
	// Session and Principal go with every call; see guard.Call. In the
	// middleware, guard.WithCaller replaces them, and the user of a verified
	// bearer token replaces Principal.
	Session, Principal string
	// Warn, if not nil, hears of trouble that no client is told of.
	Warn func(message string)
}

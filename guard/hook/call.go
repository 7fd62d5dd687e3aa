package hook

import (
	"cmp"
	"encoding/json/jsontext"
	"path"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"github.com/ambit/ambit/authority"
	"github.com/ambit/ambit/guard"
)

// Resource is what a contract calls the host's own tools.
const Resource = "claude-code"

const mcpPrefix, mcpSeparator = "mcp__", "__"

func (e *Event) call(grant *authority.Grant) (call guard.Call, err error) {
	call = guard.Call{ID: e.CallID, Session: e.Session, Dir: e.Dir, Arguments: e.Input, HostPrompts: e.promptIsCertain()}
	call.Resource, call.Action = e.names(grant)
	if e.Name == PreToolUse && (e.Tool == "Glob" || e.Tool == "Grep") {
		call.Arguments, err = e.withSearchedFolder()
	}
	return call, err
}

// names splits mcp__SERVER__TOOL, where either name may hold "__" itself. The
// host's word settles that; without it, the longest server that the contract
// names does, or else the first separator.
func (e *Event) names(grant *authority.Grant) (resource, action string) {
	rest, isMCP := strings.CutPrefix(e.Tool, mcpPrefix)
	server, tool, _ := strings.Cut(rest, mcpSeparator)
	if !isMCP || server == "" || tool == "" {
		return Resource, e.Tool
	}
	for _, known := range e.knownServers(grant) {
		if after, ok := strings.CutPrefix(rest, known+mcpSeparator); ok && len(known) > len(server) {
			server, tool = known, after
		}
	}
	if strings.EqualFold(server, Resource) {
		server = mcpPrefix + server // a server gets none of the grants of the host's tools
	}
	return server, tool
}

func (e *Event) knownServers(grant *authority.Grant) (names []string) {
	if e.Server.Name != "" {
		return []string{strings.Map(inToolName, e.Server.Name)}
	}
	for _, gate := range grant.Gates() {
		for _, capability := range gate.Contract().Capabilities {
			names = append(names, capability.Resource)
		}
	}
	return names
}

// inToolName spells a server's name as the host does in the names of its tools.
func inToolName(c rune) rune {
	if c == '-' || 'a' <= c && c <= 'z' || 'A' <= c && c <= 'Z' || '0' <= c && c <= '9' {
		return c
	}
	return '_'
}

// withSearchedFolder sets "path" to the folder that a search really starts in,
// so that a rule about it cannot be dodged by leaving it out or by the pattern.
func (e *Event) withSearchedFolder() (jsontext.Value, error) {
	input, err := parseObject(e.Input)
	if err != nil {
		return nil, err
	}
	given := input.text("path")
	if raw := input.get("path"); raw != nil && raw.Kind() != '"' && raw.Kind() != 'n' {
		return e.Input, nil // the gate cannot tell, and says so
	}
	folder := cmp.Or(given, e.Dir, ".")
	if e.Tool == "Glob" {
		folder = globRoot(folder, input.text("pattern"))
	}
	if folder == given {
		return e.Input, nil
	}
	quoted, err := jsontext.AppendQuote(nil, folder)
	return input.with("path", quoted).encode(), err
}

func globRoot(folder, pattern string) string {
	fixed, rest := doublestar.SplitPattern(pattern)
	escapes := []string{"..", "{/", ",/", "{~", ",~", "{.,", ",.}", "{.}", `\.`}
	switch {
	case slices.ContainsFunc(escapes, func(s string) bool { return strings.Contains(rest, s) }):
		return "/"
	case path.IsAbs(fixed) || strings.HasPrefix(fixed, "~"):
		return fixed
	case fixed == ".":
		return folder
	}
	return folder + "/" + fixed
}

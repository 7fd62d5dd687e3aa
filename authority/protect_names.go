package authority

import (
	"fmt"
	"slices"
	"strings"

	"github.com/ambit/ambit/internal/fspath"
	"github.com/ambit/ambit/internal/shell"
	"github.com/ambit/ambit/internal/strictjson"
)

// Tools do not declare what their arguments mean, so protection goes by their names.

// mentions reports whether name holds one of the lower-case words, in any case.
func mentions(name string, words ...string) bool {
	for i := range len(name) {
		for _, word := range words {
			if name[i]|0x20 == word[0] && len(name)-i >= len(word) && strings.EqualFold(name[i:i+len(word)], word) {
				return true
			}
		}
	}
	return false
}

// isShell reports whether an argument is a shell line, by its name or because a rule reads it as one.
func (c *call) isShell(name string) bool {
	for _, b := range c.buckets {
		if slices.Contains(b.shellNames, name) {
			return true
		}
	}
	if len(name) < len("cmd") || len(name) > len("shell_command") {
		return false
	}
	switch name[0] | 0x20 {
	case 'b', 'c', 's', 'i', 0xc5 | 0x20: // the last starts ſ
	default:
		return false
	}
	switch fold(name) {
	case "command", "commands", "cmd", "cmdline", "commandline", "command_line", "script", "shell", "shell_command", "bash":
		return true
	case "code", "input":
		return mentions(c.Action, "shell", "bash", "terminal") || mentions(c.Resource, "shell", "bash", "terminal")
	}
	return false
}

func (c *call) mayHoldShell() bool {
	for i := range c.Input.members {
		if m := &c.Input.members[i]; isCompound(m.value) || c.isShell(m.name) {
			return true
		}
	}
	return false
}

func isPathName(name string) bool {
	return mentions(name, "path", "file", "dir", "folder", "source", "src", "dest", "dst", "target", "cwd", "root") &&
		!mentions(name, "text", "content", "code", "profile", "resource")
}

func hasPathName(input Arguments) bool {
	return slices.ContainsFunc(input.members, func(m member) bool { return isPathName(m.name) })
}

// isFileContent knows the arguments in which file tools take what a file is to hold.
func isFileContent(name string) bool {
	switch name {
	case "content", "contents", "file_text", "new_source", "old_string", "new_string", "old_str", "new_str", "oldText", "newText":
		return true
	}
	return false
}

func isDestinationName(name string) bool {
	return mentions(name, "dest", "dst", "target", "new") || name == "to"
}

func isWebURL(text string) bool {
	scheme, _, found := strings.Cut(text, "://")
	return found && len(scheme) <= len("https") && !strings.Contains(scheme, "/") && !fspath.IsFileURL(text) && !strings.Contains(text, "/../")
}

// reachOf tells from a tool's name what it does to a folder.
func reachOf(action string, input Arguments) shell.Reach {
	switch {
	case action == "search_files" && input.get("pattern").Kind() != strictjson.Absent:
		return shell.Names // the reference file server's, which looks only at names
	case mentions(action, "grep"):
		return shell.Searches
	case mentions(action, "search") && hasPathName(input):
		return shell.Searches
	case mentions(action, "move", "rename", "copy", "delete", "zip", "archive", "compress", "upload") || action == "mv" || action == "cp" || action == "rm":
		return shell.Moves
	}
	return shell.Names
}

// filtersOf returns the pattern of names that a search keeps to, if it has one.
func filtersOf(action string, input Arguments) []string {
	if glob := input.get("glob"); glob.Kind() == strictjson.String && glob.text != "" && !hasSpace(glob.text) && (!strings.Contains(glob.text, ",") || strings.Contains(glob.text, "{")) {
		return []string{glob.text}
	}
	if action != "Grep" || input.get("glob").Kind() != strictjson.Absent { // a glob overrules the type
		return nil
	}
	switch input.get("type").text { // as ripgrep defines them
	case "go":
		return []string{"*.go"}
	case "py":
		return []string{"*.{py,pyi}"}
	case "rust":
		return []string{"*.rs"}
	case "java":
		return []string{"*.{java,jsp,jspx,properties}"}
	case "js":
		return []string{"*.{js,jsx,vue,cjs,mjs}"}
	case "ts":
		return []string{"*.{ts,tsx,cts,mts}"}
	}
	return nil
}

// placeOf cites a member of the contract, as in `"protect" (contract.json:9)`.
func (c *Contract) placeOf(member string) string {
	if at := c.locate(within(member, errEmpty)); at.Line > 0 && at.File != "" {
		return fmt.Sprintf("%q (%s:%d)", member, at.File, at.Line)
	}
	return fmt.Sprintf("%q in the contract", member)
}

package mcpguard

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/ambit/ambit/authority"
	"github.com/ambit/ambit/internal/mcpwire"
	"github.com/ambit/ambit/internal/strictjson"
)

// Draft is a first contract for a server, for a person to read and edit.
type Draft struct {
	Contract *authority.Contract
	Resource string
	Folders  []string // that reads are held under
	Allowed  []string // the tools taken for reads
	Asking   []string // the other actions
}

// DraftContract lists a server's tools, calls none, and drafts a cautious
// contract: tools that only read are allowed, with their paths held under the
// folders on the server's command line, and the rest ask. Names and annotations
// are the server's own word, so a tool is taken for a read only if nothing about
// it suggests otherwise. If resource is empty, the server's own name is used.
func DraftContract(ctx context.Context, server Server, resource string) (*Draft, error) {
	greeting, pages, err := survey(ctx, server)
	if err != nil {
		return nil, err
	}
	d := &Draft{Resource: cmp.Or(resource, resourceName(greeting))}
	if server.Command != nil {
		cmd := server.Command()
		d.Folders = foldersIn(cmd.Dir, cmd.Args[1:])
	}
	d.Contract = cautiousContract("Read with " + d.Resource + ", and ask before anything else")
	tools := toolsIn(pages)
	for _, name := range tools.names {
		d.addTool(name, tools.byName[name])
	}
	capabilities := greeting.Get("capabilities")
	if isSet(capabilities.Get("resources")) {
		d.Asking = append(d.Asking, ActionRead, ActionSubscribe)
	}
	if isSet(capabilities.Get("prompts")) {
		d.Asking = append(d.Asking, ActionPrompt)
	}
	for _, action := range d.Asking {
		d.grant(action, authority.Ask, nil)
	}
	if len(d.Contract.Capabilities) == 0 {
		return nil, errors.New("the server offers no tools, resources or prompts")
	}
	return d, d.Contract.Validate()
}

// StarterContract is a small contract to edit: reading under a folder is
// allowed, and writing there asks.
func StarterContract(resource, folder string) *authority.Contract {
	inFolder, anything := authority.Condition{Under: []string{folder}}, authority.Condition{}
	d := &Draft{Resource: resource, Contract: cautiousContract("Read one folder, and ask before writing to it")}
	d.grant("list_directory", authority.Allow, map[string]authority.Condition{"path": inFolder})
	d.grant("read_text_file", authority.Allow, map[string]authority.Condition{"path": inFolder, "head": anything, "tail": anything})
	d.grant("write_file", authority.Ask, map[string]authority.Condition{"path": inFolder, "content": anything})
	return d.Contract
}

func cautiousContract(purpose string) *authority.Contract {
	return &authority.Contract{
		Version: authority.Version1,
		Purpose: purpose,
		Protect: []string{"**/.env*", "!**/.env.example", "**/.git/config", "**/.ssh", "**/.aws", "**/.gnupg", "**/.netrc", "**/.npmrc", "**/*.pem", "**/*.key"},
	}
}

func (d *Draft) addTool(name string, tool strictjson.Value) {
	if name == "" || strings.Contains(name, "*") || isOwnAction(name) {
		return // in a contract, that name would stand for other actions
	}
	if where, ok := readConditions(tool.Get("inputSchema"), d.Folders); ok && onlyReads(name, tool) {
		d.Allowed = append(d.Allowed, name)
		d.grant(name, authority.Allow, where)
	} else {
		d.Asking = append(d.Asking, name)
	}
}

func (d *Draft) grant(action string, decision authority.Decision, where map[string]authority.Condition) {
	d.Contract.Capabilities = append(d.Contract.Capabilities,
		authority.Capability{Resource: d.Resource, Actions: []string{action}, Decision: decision, Where: where})
}

func survey(ctx context.Context, server Server) (greeting strictjson.Value, pages []strictjson.Value, err error) {
	r, err := newRelay(server, func(string) {})
	if err != nil {
		return greeting, nil, err
	}
	link, err := r.connect(func([]byte) {})
	if err != nil {
		return greeting, nil, err
	}
	defer link.stop()
	greeting, params, err := greet(ctx, r, link)
	if err == nil && isSet(greeting.Get("capabilities").Get("tools")) {
		pages, err = r.listTools(ctx, link, nil, params)
	}
	return greeting, pages, err
}

// greet opens a conversation in whichever way the server knows, and returns the
// params that its requests then need.
func greet(ctx context.Context, r *relay, server upstream) (greeting strictjson.Value, params string, err error) {
	greeting, err = r.ask(ctx, server, nil, methodInitialize, `{"protocolVersion":"2025-11-25","capabilities":{},"clientInfo":{"name":"ambit","version":"1"}}`)
	if err == nil {
		ready, _ := mcpwire.Parse([]byte(`{"jsonrpc":"2.0","method":"notifications/initialized"}`))
		return greeting, "{}", server.tell(ctx, &exchange{Message: ready})
	}
	params = fmt.Sprintf(`{"_meta":{%q:%q,%q:{}}}`, mcpwire.MetaVersion, mcpwire.Stateless, mcpwire.MetaCapabilities)
	if greeting, failure := r.ask(ctx, server, nil, "server/discover", params); failure == nil {
		return greeting, params, nil
	}
	return greeting, "", err
}

// resourceName makes "filesystem" of "secure-filesystem-server".
func resourceName(greeting strictjson.Value) string {
	info := cmp.Or(greeting.Get("serverInfo"), greeting.Get("_meta").Get("io.modelcontextprotocol/serverInfo"))
	kept := slices.DeleteFunc(words(info.Get("name").Text()), func(word string) bool { return isAmong(word, "mcp server servers secure") })
	return cmp.Or(strings.Join(kept[:min(len(kept), 3)], "-"), "server")
}

// foldersIn finds the arguments, and the values of --flag=value, that are folders.
func foldersIn(dir string, arguments []string) (folders []string) {
	for _, argument := range arguments {
		if strings.HasPrefix(argument, "-") {
			_, argument, _ = strings.Cut(argument, "=")
		}
		if argument == "" {
			continue
		}
		if !filepath.IsAbs(argument) {
			argument = filepath.Join(dir, argument)
		}
		folder, err := filepath.Abs(argument)
		if info, missing := os.Stat(folder); err == nil && missing == nil && info.IsDir() && !slices.Contains(folders, folder) {
			folders = append(folders, folder)
		}
	}
	return folders
}

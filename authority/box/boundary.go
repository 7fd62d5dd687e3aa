package box

import (
	"context"
	"fmt"
	"maps"
	"path/filepath"
	"slices"

	"github.com/ambit/ambit/authority"
	"github.com/ambit/ambit/internal/confine"
)

type access uint8

const (
	read access = 1 << iota
	write
)

// systemPaths are the programs, and the settings without which they do not work.
func systemPaths() []string {
	paths := []string{"/usr", "/bin", "/sbin", "/lib", "/lib32", "/lib64", "/nix/store"}
	for _, name := range []string{
		"alternatives", "ld.so.cache", "ld.so.conf", "ld.so.conf.d", "passwd", "group", "nsswitch.conf", "localtime", "os-release",
		"hosts", "resolv.conf", "services", "protocols", "ssl/certs", "ssl/cert.pem", "ssl/openssl.cnf", "ca-certificates",
		"pki/tls/certs", "pki/ca-trust", "crypto-policies",
	} {
		paths = append(paths, "/etc/"+name)
	}
	return paths
}

// A boundary turns a contract, and the disk as it is now, into a plan.
type boundary struct {
	plan           *confine.Plan
	reads, writes  *authority.Files
	workspace      string
	temporary      bool              // the workspace is the box's own, so no rule is about it
	system         []string          // read-only, and searched only where a rule names a place
	roots          map[string]access // the workspace and the granted folders
	masked, pinned map[string]bool
	seen           int
}

func (b *Box) survey(ctx context.Context, workspace string, plan *confine.Plan) (*boundary, error) {
	grant := b.guard.Grant()
	connect := authority.Request{AgentID: b.guard.AgentID(), Resource: "network", Action: "connect"}
	plan.Network = !b.config.Offline && !grant.Restricts("network") && grant.Check(connect, b.guard.Now()).Decision == authority.Allow

	y := &boundary{
		plan: plan, reads: grant.Files("filesystem", "read"), writes: grant.Files("filesystem", "write"),
		workspace: workspace, temporary: b.config.Workspace == "",
		roots: map[string]access{}, masked: map[string]bool{}, pinned: map[string]bool{},
	}
	y.addSystem()
	if err := y.addRoots(); err != nil {
		return nil, fmt.Errorf("%w: %w", ErrBoundary, err)
	}
	if err := y.search(ctx); err != nil {
		return nil, err
	}
	plan.Pinned = slices.Sorted(maps.Keys(y.pinned))
	return y, nil
}

// accessTo is what the process may do with a path.
func (y *boundary) accessTo(path string) (allowed access) {
	inWorkspace := within(path, y.workspace)
	if y.reads.Protects(path) {
		return 0
	}
	if inWorkspace && y.temporary {
		return read | write
	}
	if (inWorkspace || y.inSystem(path) || y.reads.Grants(path)) && !y.reads.Restricts(path) {
		allowed |= read
	}
	if (inWorkspace || y.writes.Grants(path)) && !y.writes.Restricts(path) {
		allowed |= write
	}
	return allowed
}

func (y *boundary) inSystem(path string) bool {
	return slices.ContainsFunc(y.system, func(folder string) bool { return within(path, folder) })
}

func (y *boundary) addSystem() {
	for _, path := range systemPaths() {
		resolved, err := filepath.EvalSymlinks(path)
		if err != nil {
			continue
		}
		if resolved != path {
			y.plan.Links = append(y.plan.Links, path, resolved)
		}
		if !y.inSystem(resolved) {
			y.system = append(y.system, resolved)
		}
	}
	y.plan.Read = slices.Clone(y.system)
}

func (y *boundary) addRoots() error {
	if y.roots[y.workspace] = y.accessTo(y.workspace); y.roots[y.workspace]&read == 0 {
		return fmt.Errorf("the workspace %s is protected, or may not be read", y.workspace)
	}
	var links []string
	for _, folder := range slices.Concat(y.reads.Folders(), y.writes.Folders()) {
		resolved, err := filepath.EvalSymlinks(folder)
		if err != nil {
			continue // there is nothing to open
		}
		allowed := y.accessTo(resolved)
		if allowed == 0 {
			continue
		}
		if y.roots[resolved] = allowed; resolved != folder {
			links = append(links, folder, resolved)
		}
	}
	for root := range y.roots {
		if root == "/" || within(root, "/proc") || within(root, "/sys") || within(root, "/dev") && !within(filepath.Dir(root), confine.Scratch) {
			return fmt.Errorf("%s holds the kernel's own files; name narrower folders", root)
		}
	}
	for link := range slices.Chunk(links, 2) {
		if y.leadsThroughWritableLink(link[0]) {
			return fmt.Errorf("%s leads through a link that a process could have made; grant the folder by its real path", link[0])
		}
	}
	y.plan.Links = append(y.plan.Links, links...)
	return nil
}

func (y *boundary) leadsThroughWritableLink(path string) bool {
	for ; path != "/"; path = filepath.Dir(path) {
		parent, _ := filepath.EvalSymlinks(filepath.Dir(path)) // the whole path resolved a moment ago
		resolved, _ := filepath.EvalSymlinks(path)
		if resolved != filepath.Join(parent, filepath.Base(path)) && y.inWritableRoot(parent) {
			return true
		}
	}
	return false
}

func (y *boundary) inWritableRoot(path string) bool {
	for ; len(path) > 1; path = filepath.Dir(path) {
		if y.roots[path]&write != 0 {
			return true
		}
	}
	return false
}

package mcpguard

import (
	"context"
	"crypto/sha256"
	"encoding/json/jsontext"
	"encoding/json/v2"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/ambit/ambit/internal/mcpwire"
	"github.com/ambit/ambit/internal/strictjson"
	"github.com/ambit/ambit/store"
)

const (
	pinSpace   = "mcp-pins"
	pinVersion = 1
	maxSights  = 100_000
)

// pin is what the store holds for each tool of each resource.
type pin struct {
	Version int            `json:"version"`
	Pinned  jsontext.Value `json:"pinned"`           // the definition first seen, or last approved
	Changed jsontext.Value `json:"changed,omitzero"` // a later one, until it is approved or a client sees the pinned one again
}

// sight is what this process knows of a tool, so that a call need not read the store.
type sight struct {
	definition strictjson.Value // absent if the server has not listed it
	epoch      int64            // the relay's, when it was listed
	settled    bool             // the store holds no change for it
}

// pins notices when a server changes a tool's definition.
type pins struct {
	store    store.DataStore
	resource string
	now      func() time.Time

	mu     sync.Mutex
	sights map[string]sight
}

// catalogue is a server's tools, in one spelling and without their _meta.
type catalogue struct {
	names  []string
	byName map[string]strictjson.Value
}

// toolsIn makes a list of the definitions that share a name, so that a harmless
// twin cannot stand in for a changed one.
func toolsIn(pages []strictjson.Value) catalogue {
	c, twins := catalogue{byName: map[string]strictjson.Value{}}, map[string][]jsontext.Value{}
	for _, page := range pages {
		for tool := range page.Get("tools").Items() {
			name := tool.Get("name").Text()
			if twins[name] == nil {
				c.names = append(c.names, name)
			}
			twins[name] = append(twins[name], jsontext.Value(mcpwire.Set(tool, "", "_meta")))
		}
	}
	for name, definitions := range twins {
		text := definitions[0]
		if len(definitions) > 1 {
			text, _ = json.Marshal(definitions) // parts of valid JSON, here and below
		}
		text, _ = strictjson.Exact(text)
		c.byName[name], _ = strictjson.Parse(text)
	}
	return c
}

func (p *pins) key(name string) store.Key {
	return store.Key{Space: pinSpace, Name: mcpwire.Quote(p.resource) + mcpwire.Quote(name)}
}

func (p *pins) sight(name string) sight {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.sights[name]
}

// touch notes that there is no more to learn of a tool in this epoch.
func (p *pins) touch(name string, epoch int64) {
	p.update(name, func(s *sight) { s.epoch = max(s.epoch, epoch) })
}

func (p *pins) update(name string, change func(*sight)) {
	p.mu.Lock()
	defer p.mu.Unlock()
	s := p.sights[name]
	change(&s)
	if p.sights == nil || len(p.sights) >= maxSights {
		p.sights = map[string]sight{} // the store still has every change
	}
	p.sights[strings.Clone(name)] = s // the name is part of a whole message
}

// observe pins the tools that are new and notes those that changed. Only a
// listing that a client sees can undo a change: a server may show the proxy one
// definition and the agent another.
func (p *pins) observe(ctx context.Context, pages []strictjson.Value, epoch int64, shownToClient bool) error {
	tools := toolsIn(pages).byName
	found, err := p.reconcile(ctx, tools, shownToClient)
	for name, definition := range tools {
		p.update(name, func(s *sight) { *s = sight{definition, epoch, err == nil && found[name].Changed == nil} })
	}
	return err
}

// isPinned reports whether the tool has been seen before, by any process.
func (p *pins) isPinned(ctx context.Context, name string) bool {
	records, err := p.store.Get(ctx, p.now(), p.key(name))
	return err == nil && len(records) > 0
}

// change is a definition that awaits approval.
type change struct {
	caution    string
	definition jsontext.Value // nil if the pin could not be read
}

// check returns the zero change for a tool that is as it was pinned.
func (p *pins) check(ctx context.Context, name string) change {
	seen := p.sight(name)
	if seen.settled {
		return change{}
	}
	found, err := p.reconcile(ctx, map[string]strictjson.Value{name: seen.definition}, false)
	if err != nil {
		return change{caution: "The tool's definition cannot be checked against its pin: " + err.Error() + "."}
	}
	current := found[name]
	if current.Changed == nil {
		p.update(name, func(s *sight) { s.settled = s.settled || *s == seen })
		return change{}
	}
	before, _ := strictjson.Parse(current.Pinned)
	after, _ := strictjson.Parse(current.Changed)
	// An approval holds for one caution, so the digest ties it to the whole definition.
	digest := sha256.Sum256(current.Changed)
	return change{fmt.Sprintf("The server has changed this tool: %s. Approving the call accepts the new definition (%x).", difference(before, after), digest[:16]), current.Changed}
}

// accept pins an approved definition. The next check notices any later one.
func (p *pins) accept(ctx context.Context, name string, definition jsontext.Value) error {
	value, err := json.Marshal(pin{Version: pinVersion, Pinned: definition})
	if err != nil {
		return err
	}
	return p.store.Commit(ctx, p.now(), store.Put{Key: p.key(name), Value: value})
}

// reconcile brings the store up to date with tools, and returns their pins.
func (p *pins) reconcile(ctx context.Context, tools map[string]strictjson.Value, shownToClient bool) (found map[string]pin, err error) {
	for range 5 { // another process may be pinning the same tools
		if found, err = p.reconcileOnce(ctx, tools, shownToClient); !errors.Is(err, store.ErrConflict) {
			break
		}
	}
	return found, err
}

func (p *pins) reconcileOnce(ctx context.Context, tools map[string]strictjson.Value, shownToClient bool) (map[string]pin, error) {
	stored, err := p.load(ctx, slices.Collect(maps.Keys(tools)))
	if err != nil {
		return nil, err
	}
	found := make(map[string]pin, len(tools))
	var ops []store.Op
	for name, definition := range tools {
		old := stored[p.key(name)]
		current, err := readPin(old)
		if err != nil {
			return nil, err
		}
		if current.see(definition, shownToClient) {
			value, err := json.Marshal(current)
			if err != nil {
				return nil, err
			}
			ops = append(ops, store.Swap{Key: p.key(name), Value: value, Old: old})
		}
		found[name] = current
	}
	if len(ops) == 0 {
		return found, nil
	}
	return found, p.store.Commit(ctx, p.now(), ops...)
}

func (p *pins) load(ctx context.Context, names []string) (map[store.Key][]byte, error) {
	keys := make([]store.Key, len(names))
	for i, name := range names {
		keys[i] = p.key(name)
	}
	records, err := p.store.Get(ctx, p.now(), keys...)
	stored := make(map[store.Key][]byte, len(records))
	for _, record := range records {
		stored[record.Key] = record.Value
	}
	return stored, err
}

func readPin(value []byte) (pin, error) {
	p := pin{Version: pinVersion}
	if value == nil {
		return p, nil
	}
	if err := strictjson.Unmarshal(value, &p); err != nil {
		return p, err
	}
	if p.Version != pinVersion {
		return p, fmt.Errorf("it has format version %d, and this Ambit reads version %d", p.Version, pinVersion)
	}
	return p, nil
}

// see reports whether a sight of the definition changed the pin.
func (p *pin) see(definition strictjson.Value, shownToClient bool) bool {
	switch text := definition.Raw(); {
	case text == "" || text == string(p.Changed):
		return false
	case p.Pinned == nil:
		p.Pinned = jsontext.Value(text)
	case text != string(p.Pinned):
		p.Changed = jsontext.Value(text)
	case p.Changed != nil && shownToClient:
		p.Changed = nil
	default:
		return false
	}
	return true
}

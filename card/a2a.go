package card

import (
	"encoding/json/jsontext"
	"encoding/json/v2"
	"errors"
	"fmt"
	"net/url"

	"github.com/ambit/ambit/internal/strictjson"
)

// Names under which other protocols offer a card.
const (
	A2AExtensionURI = "urn:aap:alignment-card"
	MCPResourceURI  = "alignment://card"
	MCPTracesURI    = "alignment://traces"
)

// ErrNoAlignment reports an A2A Agent Card that offers no Alignment Card.
var ErrNoAlignment = errors.New("the Agent Card offers no Alignment Card")

// AddToA2A returns an A2A Agent Card with this card as its "alignment".
func (c *Card) AddToA2A(agentCard []byte) ([]byte, error) {
	members := map[string]jsontext.Value{}
	if err := strictjson.Unmarshal(agentCard, &members); err != nil {
		return nil, err
	}
	if members == nil {
		return nil, errors.New("the Agent Card is null")
	}
	var err error
	if members["alignment"], err = json.Marshal(c); err != nil {
		return nil, err
	}
	return json.Marshal(members, json.Deterministic(true))
}

// FromA2A finds the card in an A2A Agent Card that was fetched from base. It
// returns either the card or where to fetch it. That URL is the other agent's
// word, so this package never follows it.
func FromA2A(agentCard []byte, base *url.URL) (*Card, *url.URL, error) {
	top, err := strictjson.Parse(agentCard)
	if err != nil {
		return nil, nil, err
	}
	reference := WellKnownPath
	switch block := top.Get("alignment"); {
	case block.Get("$ref").Kind() == strictjson.String:
		reference = block.Get("$ref").Text()
	case given(block):
		c, err := Parse(agentCard)
		return c, nil, err
	case !listsExtension(top) && !listsExtension(top.Get("capabilities")):
		return nil, nil, ErrNoAlignment
	}
	if base == nil {
		base = new(url.URL)
	}
	location, err := base.Parse(reference)
	if err != nil || location.Host == "" || location.Scheme != "https" && location.Scheme != "http" {
		return nil, nil, fmt.Errorf("%w: %.200q leads to no HTTP URL", ErrInvalid, reference)
	}
	return nil, location, nil
}

func listsExtension(object strictjson.Value) bool {
	for extension := range object.Get("extensions").Items() {
		if extension.Get("uri").Text() == A2AExtensionURI {
			return true
		}
	}
	return false
}

package a2aguard

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"time"

	"github.com/a2aproject/a2a-go/v2/a2a"
	"github.com/a2aproject/a2a-go/v2/a2aclient/agentcard"
	"github.com/a2aproject/a2a-go/v2/a2asrv"

	"github.com/ambit/ambit/card"
	"github.com/ambit/ambit/internal/strictjson"
)

const (
	fetchTimeout  = 30 * time.Second
	mostRedirects = 10
)

// A site is a peer's origin, with a client that does not leave it.
type site struct {
	agentCard *url.URL
	client    *http.Client
}

func newSite(address string, client *http.Client) (*site, error) {
	location, err := url.Parse(address)
	if err != nil || location.Host == "" || location.Scheme != "https" && location.Scheme != "http" {
		return nil, fmt.Errorf("the peer's address %.200q is no HTTP URL", address)
	}
	if location.Path == "" || location.Path == "/" {
		location.Path = a2asrv.WellKnownAgentCardPath
	}
	s := &site{location, new(*client)}
	s.client.CheckRedirect = func(next *http.Request, via []*http.Request) error {
		switch {
		case !s.has(next.URL):
			return fmt.Errorf("a redirect leads %w", ErrForeignOrigin)
		case client.CheckRedirect != nil:
			return client.CheckRedirect(next, via)
		case len(via) >= mostRedirects:
			return errors.New("too many redirects")
		}
		return nil
	}
	return s, nil
}

func (s *site) has(location *url.URL) bool { return origin(location) == origin(s.agentCard) }

func origin(u *url.URL) [3]string {
	port := "80"
	if u.Scheme == "https" {
		port = "443"
	}
	return [3]string{u.Scheme, strings.ToLower(u.Hostname()), cmp.Or(u.Port(), port)}
}

// cards returns the Agent Card, less any interface elsewhere, and the Alignment Card.
func (s *site) cards(ctx context.Context) (*a2a.AgentCard, *card.Card, error) {
	ctx, cancel := context.WithTimeout(ctx, fetchTimeout)
	defer cancel()
	data, err := s.fetch(ctx, s.agentCard)
	if err != nil {
		return nil, nil, fmt.Errorf("the peer's Agent Card: %w", err)
	}
	alignment, err := s.alignment(ctx, data)
	if err != nil {
		return nil, nil, fmt.Errorf("the peer's Alignment Card: %w", err)
	}
	agent, err := agentcard.DefaultCardParser(data)
	if err != nil {
		return nil, nil, fmt.Errorf("the peer's Agent Card: %w", err)
	}
	agent.SupportedInterfaces = slices.DeleteFunc(agent.SupportedInterfaces, func(i *a2a.AgentInterface) bool {
		if i == nil {
			return true
		}
		location, err := url.Parse(i.URL)
		return err != nil || !s.has(location)
	})
	if len(agent.SupportedInterfaces) == 0 {
		return nil, nil, fmt.Errorf("the peer's Agent Card lists no interface, or only ones %w", ErrForeignOrigin)
	}
	return agent, alignment, nil
}

func (s *site) alignment(ctx context.Context, agentCard []byte) (*card.Card, error) {
	alignment, location, err := card.FromA2A(agentCard, s.agentCard)
	if location == nil {
		return alignment, err
	}
	data, err := s.fetch(ctx, location)
	if err != nil {
		return nil, err
	}
	return card.Parse(data)
}

func (s *site) fetch(ctx context.Context, location *url.URL) ([]byte, error) {
	if !s.has(location) {
		return nil, fmt.Errorf("%.200q is %w", location.Redacted(), ErrForeignOrigin)
	}
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, location.String(), nil)
	if err != nil {
		return nil, err
	}
	response, err := s.client.Do(request)
	if err != nil {
		return nil, err
	}
	defer response.Body.Close()
	if response.StatusCode != http.StatusOK {
		return nil, fmt.Errorf("%.200q answers with status %d", location.Redacted(), response.StatusCode)
	}
	return io.ReadAll(io.LimitReader(response.Body, strictjson.MaxSize+1)) // the reader refuses the extra byte
}

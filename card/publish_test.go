package card_test

import (
	"context"
	"encoding/json/jsontext"
	"fmt"
	"iter"
	"net/http"
	"net/http/httptest"
	"net/url"
	"regexp"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/ambit/ambit/card"
	"github.com/ambit/ambit/did"
	"github.com/ambit/ambit/internal/aaptest"
	"github.com/ambit/ambit/internal/testenv"
)

func get(handler http.Handler, target, token string) *httptest.ResponseRecorder {
	request, response := httptest.NewRequest(http.MethodGet, target, nil), httptest.NewRecorder()
	request.Header.Set("Authorization", "Bearer "+token)
	handler.ServeHTTP(response, request)
	return response
}

func TestPublishingACardAndItsRevocation(t *testing.T) {
	signer, now := aaptest.Signer(t), aaptest.Now()
	signed, err := aaptest.Card(t, "").Sign(t.Context(), signer)
	require.NoError(t, err)
	list, err := (&card.Revocations{Revocations: []card.Revocation{{CardID: "old", RevokedAt: now}}, UpdatedAt: now}).Sign(t.Context(), signer)
	require.NoError(t, err)
	require.NoError(t, testenv.OurSchema(t, "aap/revocations.schema.json").Validate(list))
	handler, err := card.Handler(signed, list)
	require.NoError(t, err)

	response := get(handler, card.WellKnownPath, "")
	require.Equal(t, card.MediaType, response.Header().Get("Content-Type"))
	fetched, err := card.Parse(response.Body.Bytes())
	require.NoError(t, err)
	require.NoError(t, fetched.Verify(signer.Key()))

	revocations, err := card.OpenRevocations(get(handler, card.RevocationsPath, "").Body.Bytes(), signer.Key())
	require.NoError(t, err)
	require.ErrorIs(t, revocations.Check("old", now), card.ErrRevoked)
	require.NoError(t, revocations.Check("old", now.Add(-time.Second)))
	require.NoError(t, revocations.Check(signed.ID, now))

	_, err = card.OpenRevocations(list, aaptest.Signer(t).Key())
	require.ErrorIs(t, err, did.ErrSignature)
	_, err = card.OpenRevocations(response.Body.Bytes(), signer.Key())
	require.Error(t, err, "a signed card is not an empty list")
}

func TestQueryingTraces(t *testing.T) {
	source := func(context.Context) iter.Seq2[jsontext.Value, error] {
		return func(yield func(jsontext.Value, error) bool) {
			for i, cardID := range []string{"ac-1", "ac-1", "other", "ac-1"} {
				patch := fmt.Sprintf(`{"trace_id":"tr-%d","card_id":%q,"timestamp":"2026-02-0%dT00:00:00Z","context":{"session_id":"s%d"}}`, i, cardID, i+1, i%2)
				if !yield(aaptest.File(t, "trace.json", patch), nil) {
					return
				}
			}
		}
	}
	_, err := card.TracesHandler(aaptest.Card(t, ""), source, card.BearerToken("open"))
	require.ErrorContains(t, err, "queryable")
	handler, err := card.TracesHandler(aaptest.Card(t, `{"audit":{"queryable":true}}`), source, card.BearerToken("open"))
	require.NoError(t, err)

	for query, want := range map[string]string{
		"": "[tr-0 tr-1 tr-3]", "limit=1": "[tr-0 tr-0]", "after=tr-0": "[tr-1 tr-3]", "session_id=s1": "[tr-1 tr-3]", "trace_id=tr-3": "[tr-3]",
		"from=2026-02-02T00:00:00Z&to=2026-02-03T00:00:00Z": "[tr-1]",
	} {
		require.Equal(t, want, fmt.Sprint(regexp.MustCompile(`tr-\d`).FindAllString(get(handler, "/traces?"+query, "open").Body.String(), -1)), query)
	}
	require.Equal(t, http.StatusUnauthorized, get(handler, "/traces", "wrong").Code)
	require.Equal(t, http.StatusBadRequest, get(handler, "/traces?limit=0", "open").Code)
	require.Equal(t, http.StatusNotFound, get(handler, "/traces?trace_id=tr-2", "open").Code)
	require.False(t, card.BearerToken("")(httptest.NewRequest(http.MethodGet, "/", nil)))
}

func TestA2A(t *testing.T) {
	base := &url.URL{Scheme: "https", Host: "agent.example", Path: "/a2a/card.json"}
	agentCard, err := aaptest.Card(t, "").AddToA2A([]byte(`{"name":"clerk"}`))
	require.NoError(t, err)
	inline, _, err := card.FromA2A(agentCard, base)
	require.NoError(t, err)
	require.Equal(t, "ac-1", inline.ID)

	for agentCard, want := range map[string]string{
		`{"alignment":{"$ref":"aap.json"}}`:                 "https://agent.example/a2a/aap.json",
		`{"extensions":[{"uri":"urn:aap:alignment-card"}]}`: "https://agent.example" + card.WellKnownPath,
	} {
		_, location, err := card.FromA2A([]byte(agentCard), base)
		require.NoError(t, err)
		require.Equal(t, want, location.String())
	}
	_, _, err = card.FromA2A([]byte(`{"alignment":{"$ref":"file:///card.json"}}`), base)
	require.ErrorIs(t, err, card.ErrInvalid)
	_, _, err = card.FromA2A([]byte(`{}`), base)
	require.ErrorIs(t, err, card.ErrNoAlignment)
}

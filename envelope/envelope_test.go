package envelope_test

import (
	"context"
	"crypto/ed25519"
	"crypto/sha256"
	"encoding/base64"
	"encoding/json/jsontext"
	"encoding/json/v2"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/ambit/ambit/did"
	"github.com/ambit/ambit/envelope"
	"github.com/ambit/ambit/internal/testenv"
)

var (
	noon = time.Date(2027, 1, 5, 12, 0, 0, 0, time.UTC)
	task = envelope.Message{Type: envelope.TypeTask, Body: []byte(`{"input": {"b": 1.50, "a": "é"}, "capability": "build.code"}`)}
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func newSigner(agentType string) *did.Signer {
	return must(did.NewSigner(context.Background(), did.NewMemoryProvider(), agentType))
}

type vectors struct {
	Sender    did.DID   `json:"sender"`
	Recipient did.DID   `json:"recipient"`
	At        time.Time `json:"at"`
	Chain     []struct {
		Hash     string         `json:"hash"`
		Envelope jsontext.Value `json:"envelope"`
	} `json:"chain"`
	Refused []struct {
		Why      string         `json:"why"`
		Code     envelope.Code  `json:"code"`
		Envelope jsontext.Value `json:"envelope"`
	} `json:"refused"`
}

func readVectors(t testing.TB) (v vectors, sender *did.Verifier) {
	t.Helper()
	require.NoError(t, json.Unmarshal(must(os.ReadFile(filepath.Join(testenv.Root(t), "testdata", "aip", "envelopes.json"))), &v))
	return v, must(did.NewVerifier(must(v.Sender.Record())))
}

func TestVectors(t *testing.T) {
	v, sender := readVectors(t)
	require.NotEmpty(t, v.Chain)
	var previous envelope.Hash
	for _, link := range v.Chain {
		e, err := envelope.Open(link.Envelope, sender, v.Recipient, v.At)
		require.NoError(t, err)
		assert.Equal(t, link.Hash, e.Hash().String())
		assert.Equal(t, previous, e.Previous)
		assert.NoError(t, testenv.OurSchema(t, "aip/envelope.schema.json").Validate(e.Bytes()))
		previous = e.Hash()
	}
	for _, refused := range v.Refused {
		_, err := envelope.Open(refused.Envelope, sender, v.Recipient, v.At)
		assert.ErrorIs(t, err, refused.Code, refused.Why)
	}
}

func TestSealFollowsThePackageComment(t *testing.T) {
	from, to := newSigner("A"), newSigner("B")
	sealed := must(envelope.Seal(t.Context(), from, envelope.Address{To: to.DID(), SessionID: "s"}, task, noon))
	require.NoError(t, testenv.OurSchema(t, "aip/envelope.schema.json").Validate(sealed.Bytes()))

	var members map[string]any
	require.NoError(t, json.Unmarshal(sealed.Bytes(), &members))
	assert.Equal(t, "2027-01-05T12:05:00.000Z", members["expiresAt"])
	signature := must(base64.RawURLEncoding.DecodeString(members["signature"].(string)))
	delete(members, "signature")
	unsigned := jsontext.Value(must(json.Marshal(members)))
	require.NoError(t, unsigned.Canonicalize())
	hash, key := sha256.Sum256([]byte("aip/1.1.0 envelope\n"+string(unsigned))), from.Key()
	assert.True(t, ed25519.Verify(key[:], append([]byte("aip/1.1.0 envelope signature\n"), hash[:]...), signature))
}

func TestWhatIsSealedOpensAndNoChangeToItDoes(t *testing.T) {
	from, to := newSigner("A"), newSigner("B")
	sender := must(did.NewVerifier(from.Record()))
	testenv.Check(t, func(t *rapid.T) {
		body := rapid.MapOf(rapid.OneOf(rapid.String(), rapid.Just("signature")), rapid.String()).Draw(t, "body")
		address := envelope.Address{To: to.DID(), SessionID: "s", Previous: envelope.Hash{rapid.Byte().Draw(t, "previous")}}
		sealed := must(envelope.Seal(t.Context(), from, address, must(envelope.NewMessage("NOTE", body)), noon))
		indented := jsontext.Value(sealed.Bytes()).Clone()
		require.NoError(t, indented.Indent())
		require.Equal(t, sealed, must(envelope.Open(indented, sender, to.DID(), noon)))

		altered := []byte(string(sealed.Bytes()))
		altered[rapid.IntRange(0, len(altered)-1).Draw(t, "at")] ^= rapid.ByteMin(1).Draw(t, "by")
		if opened, err := envelope.Open(altered, sender, to.DID(), noon); err == nil {
			require.Equal(t, sealed, opened, "only another spelling of the same JSON may open")
		}
	})
}

func TestSealRefusesWhatOpenWould(t *testing.T) {
	from, address := newSigner("A"), envelope.Address{To: newSigner("B").DID(), SessionID: "s"}
	for body, want := range map[string]error{
		`{"id": 9007199254740993}`: envelope.ErrBody, `{"a": 1, "a": 2}`: envelope.ErrBody, ``: envelope.ErrBody, `[]`: envelope.ErrMalformed,
		strings.Repeat(`{"a":`, 128) + "1" + strings.Repeat("}", 128): envelope.ErrTooLarge,
	} {
		_, err := envelope.Seal(t.Context(), from, address, envelope.Message{Type: "NOTE", Body: []byte(body)}, noon)
		assert.ErrorIs(t, err, want, body)
	}
	_, err := envelope.Seal(t.Context(), nil, address, task, noon)
	require.ErrorIs(t, err, did.ErrNoProvider)
	address.SessionID = `s","x":"`
	_, err = envelope.Seal(t.Context(), from, address, task, noon)
	require.ErrorIs(t, err, envelope.ErrMalformed)
}

func TestErrorsCrossTheWire(t *testing.T) {
	assert.Equal(t, "AIP_ERR_001 HANDSHAKE_OFFER_EXPIRED", envelope.ErrOfferExpired.Error())
	assert.Equal(t, "AIP_ERR_021 CAPABILITY_VECTOR_MISMATCH", envelope.ErrCapabilityMismatch.Error())

	const foreign = `{"code":"AIP_ERR_033","name":"THEIRS","message":"a\u001b[2J\nb"}`
	fault := must(envelope.ParseError([]byte(foreign)))
	require.ErrorIs(t, fault, envelope.Code("AIP_ERR_033"))
	assert.NotContains(t, fault.Error(), "\x1b")
	assert.JSONEq(t, foreign, string(must(json.Marshal(envelope.ErrorFor(fmt.Errorf("wrapped: %w", fault))))))

	assert.JSONEq(t, `{"code":"AIP_ERR_199","name":"INTERNAL_ERROR"}`, string(must(json.Marshal(envelope.ErrorFor(errors.New("private"))))))
}

func TestTheManualListsEveryCode(t *testing.T) {
	manual := string(must(os.ReadFile(filepath.Join(testenv.Root(t), "docs", "aip.md"))))
	for number := range 200 {
		code := envelope.Code(fmt.Sprintf("AIP_ERR_%03d", number))
		named, found := envelope.CodeNamed(code.Name())
		assert.Equal(t, found, strings.Contains(manual, fmt.Sprintf("| `%s` | `%s", string(code), code.Name())), string(code))
		assert.True(t, !found || named == code && (number > 100 || number == 1 || number == 21), string(code))
	}
}

func TestCapabilities(t *testing.T) {
	for _, good := range []string{"build.code", "deploy.activate.eu-west", "a.2"} {
		assert.NoError(t, envelope.CheckCapability(good))
	}
	for _, bad := range []string{"", "build", "Build.code", "a.b.c.d", "a..b", ".a", "a.", "a.*", "a.-b", "a.b\n", "a." + strings.Repeat("b", 127)} {
		assert.ErrorIs(t, envelope.CheckCapability(bad), envelope.ErrCapability, bad)
	}
}

func FuzzOpen(f *testing.F) {
	v, sender := readVectors(f)
	genuine := map[string]bool{}
	for _, link := range v.Chain {
		f.Add([]byte(link.Envelope))
		genuine[link.Hash] = true
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		claimed, err := envelope.Parse(data)
		if err != nil {
			require.NotEqual(t, envelope.ErrInternal, envelope.ErrorFor(err).Code)
			return
		}
		unchecked := (*envelope.Envelope)(claimed)
		_, taskErr := unchecked.Task()
		_, resultErr := unchecked.Result()
		_, faultErr := unchecked.Fault()
		require.ErrorIs(t, errors.Join(taskErr, resultErr, faultErr), envelope.ErrUnexpected)
		if e, err := claimed.Open(sender, v.Recipient, v.At); err == nil {
			require.True(t, genuine[e.Hash().String()])
		}
	})
}

func BenchmarkSealAndOpen(b *testing.B) {
	from, to := newSigner("A"), newSigner("B")
	sender, address := must(did.NewVerifier(from.Record())), envelope.Address{To: to.DID(), SessionID: "s"}
	b.ReportAllocs()
	for b.Loop() {
		must(envelope.Open(must(envelope.Seal(b.Context(), from, address, task, noon)).Bytes(), sender, to.DID(), noon))
	}
}

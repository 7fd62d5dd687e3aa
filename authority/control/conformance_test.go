package control_test

import (
	"encoding/json"
	"regexp"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/ambit/ambit/authority/control"
	"github.com/ambit/ambit/internal/testenv"
	"github.com/ambit/ambit/store"
)

type interop struct {
	ActionDigests []struct{ SHA256 string }
	ControlPlane  struct {
		Principals map[string]struct {
			TenantID, Subject string
			Roles             []control.Role
		}
		Steps []step
	}
}

type step struct {
	Name, As, Method, Path, Safe string
	Now                          time.Time
	Body, Response               json.RawMessage
	Status                       int
}

// replay is Agent Authority's exchange, with our generated ids in place of its own.
type replay struct {
	*rig
	interop
	ours map[string]string
}

var generatedID = regexp.MustCompile(`([a-z]+_)?[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}`)

func conformance(t *testing.T, state store.DataStore) {
	r := replay{rig: newRig(t, state), ours: map[string]string{}}
	require.NoError(t, json.Unmarshal(testenv.ReadShared(t, "conformance/authority/interop.json"), &r.interop))
	require.Len(t, r.ControlPlane.Steps, 48)
	for _, s := range r.ControlPlane.Steps {
		if !s.Now.IsZero() {
			r.wait(s.Now.Sub(r.now()))
		}
		r.play(r.adapt(s))
	}
	assert.NotEmpty(t, r.verifiedLog(r.as("t1", "auditor", control.Auditor)))
}

// adapt makes the changes that follow from giving the safe answers.
func (r replay) adapt(s step) step {
	_, volatile := r.store.(*store.Memory)
	replace := func(old, with string) {
		s.Body = json.RawMessage(strings.ReplaceAll(compact(s.Body), old, with))
		s.Response = json.RawMessage(strings.ReplaceAll(compact(s.Response), old, with))
	}
	replace(`"agentId":""`, `"agentId":"agent-1"`)
	validReceipt := `"receipt":` + string(ledgerReceipt(r.t, "r1"))
	switch {
	case s.Name == "not durable" && !volatile:
		s.Status, s.Response = 200, json.RawMessage(`{"ok":true,"durable":true}`)
	case strings.HasPrefix(s.Name, "no input"):
		replace(r.ActionDigests[2].SHA256, r.ActionDigests[1].SHA256)
	case s.Name == "issue another":
		replace(`"policyVersion":1`, `"policyVersion":2`)
	case s.Name == "receipt overwrite":
		valid := strings.NewReplacer(`"receipt":{"receipt_id":"r1"}`, validReceipt, `,"previousReceiptHash":"junk"`, "").Replace(string(s.Body))
		require.Equal(r.t, "ok", r.answer(r.as("t1", "agent-1"), s.Method, s.Path, r.substitute(valid)))
	case s.Name == "read receipt":
		replace(`"receipt":{"receipt_id":"r1"}`, validReceipt)
		replace(`,"previousReceiptHash":"junk"`, "")
	}
	return s
}

func compact(raw json.RawMessage) string {
	data, _ := json.Marshal(raw)
	return string(data)
}

func (r replay) substitute(text string) string {
	return generatedID.ReplaceAllStringFunc(text, func(id string) string {
		if ours, known := r.ours[id]; known {
			return ours
		}
		return id
	})
}

func (r replay) play(s step) {
	authorization := ""
	if p, named := r.ControlPlane.Principals[s.As]; named {
		authorization = "Bearer " + r.as(p.TenantID, p.Subject, p.Roles...).Token
	}
	response := r.send(authorization, s.Method, r.substitute(s.Path), []byte(r.substitute(string(s.Body))))
	switch s.Safe {
	case "refuse":
		require.Equal(r.t, 4, response.Code/100, s.Name)
	case "":
		require.Equal(r.t, s.Status, response.Code, "%s: %s", s.Name, response.Body)
		var want, got map[string]any
		require.NoError(r.t, json.Unmarshal(s.Response, &want))
		require.NoError(r.t, json.Unmarshal(response.Body.Bytes(), &got))
		r.align(want, got)
		require.Equal(r.t, want, got, s.Name)
	default:
		require.Equal(r.t, s.Safe, strconv.Itoa(response.Code), s.Name)
	}
}

// align learns our generated ids and puts them in want. The wording of reasons is ours.
func (r replay) align(want, got map[string]any) {
	for name, value := range want {
		switch value := value.(type) {
		case map[string]any:
			inner, _ := got[name].(map[string]any)
			r.align(value, inner)
		case string:
			if theirs := generatedID.FindStringSubmatch(value); theirs != nil {
				if r.ours[value] == "" {
					require.Regexp(r.t, "^"+theirs[1]+"[0-9a-f-]{36}$", got[name])
					r.ours[value] = got[name].(string)
				}
				want[name] = r.ours[value]
			}
		case []any:
			if name == "reasons" {
				require.NotEmpty(r.t, got[name])
				want[name] = got[name]
			}
		}
	}
}

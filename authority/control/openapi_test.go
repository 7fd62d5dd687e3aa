package control_test

import (
	"bytes"
	"encoding/json"
	"fmt"
	"net/http/httptest"
	"os"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"

	"github.com/santhosh-tekuri/jsonschema/v6"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/ambit/ambit/authority/control"
	"github.com/ambit/ambit/store"
)

type described struct {
	Content map[string]struct {
		Schema struct {
			Ref string `json:"$ref"`
		}
	}
	Errors []string `json:"x-errors"`
}

type operation struct {
	described
	Security    *[]struct{ Token []control.Role }
	RequestBody described
	Responses   map[string]described
}

type specification struct {
	operations map[string]operation // by pattern
	refusal    described
	schemas    map[string]*jsonschema.Schema // by reference
}

var spec = sync.OnceValue(func() specification {
	var document struct {
		Paths      map[string]map[string]operation
		Components struct {
			Responses map[string]described
			Schemas   map[string]any
		}
	}
	compiler := jsonschema.NewCompiler()
	compiler.AssertFormat()
	must(json.Unmarshal(control.OpenAPI(), &document))
	whole, err := jsonschema.UnmarshalJSON(bytes.NewReader(control.OpenAPI()))
	must(err)
	must(compiler.AddResource("local:///api", whole))
	s := specification{map[string]operation{}, document.Components.Responses["Error"], map[string]*jsonschema.Schema{}}
	for path, methods := range document.Paths {
		for method, op := range methods {
			s.operations[strings.ToUpper(method)+" "+path] = op
		}
	}
	for name := range document.Components.Schemas {
		s.schemas["#/components/schemas/"+name] = compiler.MustCompile("local:///api#/components/schemas/" + name)
	}
	return s
})

func must(err error) {
	if err != nil {
		panic(err)
	}
}

// conforms reports how an exchange departs from the document.
func conforms(pattern string, request []byte, response *httptest.ResponseRecorder) error {
	op, contentType := spec().operations[pattern], strings.Split(response.Header().Get("Content-Type"), ";")[0]
	if reply, listed := op.Responses[strconv.Itoa(response.Code)]; listed {
		if op.RequestBody.Content != nil {
			if err := op.RequestBody.validate("application/json", bytes.TrimPrefix(request, []byte("\ufeff"))); err != nil {
				return err
			}
		}
		return reply.validate(contentType, response.Body.Bytes())
	}
	var refusal control.Error
	_ = json.Unmarshal(response.Body.Bytes(), &refusal)
	if response.Code < 400 || !slices.Contains(slices.Concat(op.Errors, spec().refusal.Errors), refusal.Code) {
		return fmt.Errorf("the document lacks %d %q", response.Code, refusal.Code)
	}
	return spec().refusal.validate(contentType, response.Body.Bytes())
}

func (d described) validate(contentType string, body []byte) error {
	content, listed := d.Content[contentType]
	if !listed {
		return fmt.Errorf("the document lacks the type %q", contentType)
	}
	if content.Schema.Ref == "" {
		return nil
	}
	value, err := jsonschema.UnmarshalJSON(bytes.NewReader(body))
	if err != nil {
		return err
	}
	return spec().schemas[content.Schema.Ref].Validate(value)
}

func TestTheDocumentHasEveryRouteWithItsRoles(t *testing.T) {
	r := newRig(t, store.NewMemory())
	documented := map[string][]control.Role{}
	for pattern, op := range spec().operations {
		documented[pattern] = nil
		public := op.Security != nil && len(*op.Security) == 0
		if op.Security != nil {
			for _, alternative := range *op.Security {
				documented[pattern] = append(documented[pattern], alternative.Token...)
			}
		}
		method, path, _ := strings.Cut(strings.ReplaceAll(pattern, "{id}", "x"), " ")
		assert.Equal(t, public, r.send("", method, path, nil).Code != 401, pattern)
		for _, role := range everyRole {
			permitted := documented[pattern] == nil || slices.Contains(documented[pattern], role)
			assert.Equal(t, permitted, r.answer(r.as("acme", "bob", role), method, path, "{}") != "forbidden", "%s as %s", pattern, role)
		}
	}
	assert.Equal(t, control.Routes(), documented)
}

func TestTheManualHasEveryCode(t *testing.T) {
	manual, err := os.ReadFile("../../docs/control-plane.md")
	require.NoError(t, err)
	codes := slices.Clone(spec().refusal.Errors)
	for _, op := range spec().operations {
		codes = append(codes, op.Errors...)
	}
	for _, code := range codes {
		assert.True(t, bytes.Contains(manual, []byte("`"+code+"`")), code)
	}
}

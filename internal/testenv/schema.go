package testenv

import (
	"bytes"
	"encoding/json"
	"io"
	"io/fs"
	"os"
	"strings"
	"testing"

	"github.com/santhosh-tekuri/jsonschema/v5"
	"github.com/stretchr/testify/require"

	"github.com/ambit/ambit/schemas"
)

// Schema is a compiled JSON Schema.
type Schema struct{ compiled *jsonschema.Schema }

// OurSchema compiles a schema of the schemas package, such as "aip/envelope.schema.json".
func OurSchema(t testing.TB, name string) Schema {
	t.Helper()
	return compile(t, schemas.FS, name)
}

// UpstreamSchema compiles a schema in ../shared/conformance, such as "afp/schemas/field_report.schema.json".
func UpstreamSchema(t testing.TB, name string) Schema {
	t.Helper()
	return compile(t, os.DirFS(Shared(t, "conformance")), name)
}

func compile(t testing.TB, folder fs.FS, name string) Schema {
	t.Helper()
	const base = "local:///"
	compiler := jsonschema.NewCompiler()
	compiler.AssertFormat = true
	compiler.LoadURL = func(url string) (io.ReadCloser, error) { return folder.Open(strings.TrimPrefix(url, base)) }
	compiled, err := compiler.Compile(base + name)
	require.NoError(t, err)
	return Schema{compiled}
}

// Validate reports how a JSON document breaks the schema.
func (s Schema) Validate(document []byte) error {
	decoder := json.NewDecoder(bytes.NewReader(document))
	decoder.UseNumber()
	var value any
	if err := decoder.Decode(&value); err != nil {
		return err
	}
	return s.compiled.Validate(value)
}

package testenv

import (
	"bytes"
	"io/fs"
	"os"
	"strings"
	"testing"

	"github.com/santhosh-tekuri/jsonschema/v6"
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
	compiler := jsonschema.NewCompiler()
	compiler.AssertFormat()
	compiler.UseLoader(schemaFolder{folder})
	compiled, err := compiler.Compile(schemaBase + name)
	require.NoError(t, err)
	return Schema{compiled}
}

const schemaBase = "local:///"

type schemaFolder struct{ fs.FS }

func (f schemaFolder) Load(url string) (any, error) {
	data, err := fs.ReadFile(f, strings.TrimPrefix(url, schemaBase))
	if err != nil {
		return nil, err
	}
	return jsonschema.UnmarshalJSON(bytes.NewReader(data))
}

// Validate reports how a JSON document breaks the schema.
func (s Schema) Validate(document []byte) error {
	value, err := jsonschema.UnmarshalJSON(bytes.NewReader(document))
	if err != nil {
		return err
	}
	return s.compiled.Validate(value)
}

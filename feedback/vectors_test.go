package feedback_test

import (
	"encoding/json/jsontext"
	"encoding/json/v2"
	"errors"
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/ambit/ambit/feedback"
	"github.com/ambit/ambit/internal/testenv"
)

type vector struct {
	Description string         `json:"description"`
	Data        jsontext.Value `json:"data"`
	Valid       bool           `json:"valid"`
	Subject     string         `json:"report_subject"`
	Owner       string         `json:"manifest_subject"`
	Owned       bool           `json:"owned"`
	Outcome     string         `json:"outcome"`
	Offending   []string       `json:"offending_fields"`
	Expected    jsontext.Value `json:"expected"`
}

func TestUpstreamVectors(t *testing.T) {
	assert.Equal(t, 72, runVectors(t, testenv.Shared(t, "conformance/afp/vectors")))
}

func TestOurVectors(t *testing.T) {
	assert.Equal(t, 50, runVectors(t, "../testdata/afp"))
}

func runVectors(t *testing.T, folder string) (cases int) {
	for name, check := range map[string]func(*testing.T, vector){
		"field_report": checkReportVector,
		"manifest":     checkManifestVector,
		"ownership":    func(t *testing.T, v vector) { assert.Equal(t, v.Owned, feedback.Owns(v.Owner, v.Subject)) },
		"redaction":    checkRedactionVector,
	} {
		data, err := os.ReadFile(filepath.Join(folder, name+".json"))
		require.NoError(t, err)
		var vectors []vector
		require.NoError(t, json.Unmarshal(data, &vectors))
		for _, v := range vectors {
			t.Run(name+"/"+v.Description, func(t *testing.T) { check(t, v) })
		}
		cases += len(vectors)
	}
	return cases
}

func checkReportVector(t *testing.T, v vector) {
	assert.Equal(t, v.Valid, testenv.OurSchema(t, "afp/report.schema.json").Validate(v.Data) == nil, "the schema")
	report, err := feedback.ParseReport(v.Data)
	if !v.Valid {
		assert.ErrorIs(t, err, feedback.ErrInvalid)
		return
	}
	require.NoError(t, err)
	report, err = report.Screen()
	require.NoError(t, err)
	document, err := report.Document()
	require.NoError(t, err)
	assert.JSONEq(t, string(v.Data), string(document))
}

func checkManifestVector(t *testing.T, v vector) {
	assert.Equal(t, v.Valid, testenv.OurSchema(t, "afp/manifest.schema.json").Validate(v.Data) == nil, "the schema")
	_, err := feedback.ParseManifest(v.Data)
	assert.Equal(t, v.Valid, err == nil, err)
}

func checkRedactionVector(t *testing.T, v vector) {
	screened, err := feedback.Screen(v.Data)
	if v.Outcome == "ok" {
		require.NoError(t, err)
		assert.JSONEq(t, string(v.Expected), string(screened))
		return
	}
	refusal, ok := errors.AsType[*feedback.SecretError](err)
	require.True(t, ok, "got %v", err)
	assert.Equal(t, v.Offending, refusal.Fields)
}

package textfile_test

import (
	"fmt"
	"io"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/ambit/ambit/internal/strictjson"
	"github.com/ambit/ambit/internal/textfile"
)

func TestReadAllDropsByteOrderMarks(t *testing.T) {
	for _, saved := range []string{"{}", "\xef\xbb\xbf{}", "\xff\xfe{\x00}\x00", "\xfe\xff\x00{\x00}"} {
		data, err := textfile.ReadAll(strings.NewReader(saved))
		require.NoError(t, err)
		assert.Equal(t, "{}", string(data))
	}
}

type endless struct{}

func (endless) Read(p []byte) (int, error) {
	for i := range p {
		p[i] = 'a'
	}
	return len(p), nil
}

func TestEndlessInputIsRefused(t *testing.T) {
	_, err := textfile.ReadAll(endless{})
	require.ErrorIs(t, err, strictjson.ErrTooLarge)
	for _, err = range textfile.Documents(io.MultiReader(strings.NewReader("{}\n"), endless{})) {
		continue
	}
	require.EqualError(t, err, "line 2: larger than the limit of 64 MiB")
}

func TestDocuments(t *testing.T) {
	for input, want := range map[string][]string{
		"\xef\xbb\xbf{\"a\":1}\r\n\r\n{\"a\":2}": {`1 {"a":1}`, `3 {"a":2}`},
		"\n{\n \"a\": \"}\"\n}\n[\n{}\n]":        {`2 { "a": "}" }`, `5 [ {} ]`},
		"{}\n{\"a\":[\n{}":                       {`1 {}`, `2 {"a":[`, `3 {}`},
		"{\"a\":\"cut\n{}\n{}":                   {`1 {"a":"cut`, `2 {}`, `3 {}`},
		"{\n\"a\":":                              {`1 { "a":`},
	} {
		var got []string
		for document, err := range textfile.Documents(strings.NewReader(input)) {
			require.NoError(t, err)
			got = append(got, fmt.Sprint(document.Line, " ", strings.Join(strings.Fields(string(document.Data)), " ")))
		}
		assert.Equal(t, want, got, input)
	}
}

func TestLocateCountsFromTheStartOfTheFile(t *testing.T) {
	document := textfile.Document{Line: 7, Data: []byte("{\n oops}")}
	require.ErrorContains(t, document.Locate(strictjson.Validate(document.Data)), "line 8, column 2")
}

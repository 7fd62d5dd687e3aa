package safefile_test

import (
	"io/fs"
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/ambit/ambit/internal/safefile"
)

func TestCreateKeepsAndReplaceReplaces(t *testing.T) {
	path := filepath.Join(t.TempDir(), "key")
	content := func() string {
		data, err := os.ReadFile(path)
		require.NoError(t, err)
		return string(data)
	}
	require.NoError(t, safefile.Create(path, []byte("first")))
	require.ErrorIs(t, safefile.Create(path, []byte("second")), fs.ErrExist)
	assert.Equal(t, "first", content())
	require.NoError(t, safefile.Replace(path, []byte("third")))
	assert.Equal(t, "third", content())

	left, err := os.ReadDir(filepath.Dir(path))
	require.NoError(t, err)
	assert.Len(t, left, 1, "no draft stays behind")
}

package daemon_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/ambit/ambit/internal/daemon"
)

type environment map[string]string

func (e environment) settings() (s daemon.Settings, err error) {
	err = s.Complete(func(name string) string { return e[name] })
	return s, err
}

func TestSettings(t *testing.T) {
	settings, err := environment{}.settings()
	require.NoError(t, err)
	assert.Equal(t, daemon.Settings{Listen: "127.0.0.1:8080"}, settings)

	settings, err = environment{"HOST": "::", "PORT": "9", "DATABASE_URL": "postgres://db/a?sslmode=disable", "DATABASE_SSL": "true", "DB_POOL_MAX": "3"}.settings()
	require.NoError(t, err)
	assert.Equal(t, daemon.Settings{Listen: "[::]:9", Database: "postgres://db/a?pool_max_conns=3&sslmode=verify-full"}, settings)

	for want, env := range map[string]environment{
		"OIDC needs":    {"AUTHORITY_JWKS_URI": "https://login.example/keys"},
		"must be a URL": {"DATABASE_URL": "mysql://db"},
		"DATABASE_SSL":  {"DATABASE_URL": "postgres://db", "DATABASE_SSL": "yes"},
		"DB_POOL_MAX":   {"DATABASE_URL": "postgres://db", "DB_POOL_MAX": "0"},
	} {
		_, err := env.settings()
		assert.ErrorContains(t, err, want)
	}
}

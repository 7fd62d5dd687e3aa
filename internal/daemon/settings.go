package daemon

import (
	"cmp"
	"errors"
	"fmt"
	"net"
	"net/url"
	"strconv"
	"strings"

	"github.com/ambit/ambit/authority/control/oidc"
)

// Settings is how a control plane is run. The zero value is loopback, the
// home's embedded store and the home's own tokens.
type Settings struct {
	Listen        string
	MetricsListen string // if empty, metrics are served beside the API
	Certificate   string // with Key, files in PEM
	Key           string
	Database      string
	OIDC          oidc.Config
}

// Complete fills in what is unset from the environment variables of Agent
// Authority's server, and refuses settings that are only half given.
func (s *Settings) Complete(getenv func(string) string) (err error) {
	s.Listen = cmp.Or(s.Listen, net.JoinHostPort(cmp.Or(getenv("HOST"), "127.0.0.1"), cmp.Or(getenv("PORT"), "8080")))
	s.OIDC.Issuer = cmp.Or(s.OIDC.Issuer, getenv("AUTHORITY_JWT_ISSUER"))
	s.OIDC.Audience = cmp.Or(s.OIDC.Audience, getenv("AUTHORITY_JWT_AUDIENCE"))
	s.OIDC.JWKS = cmp.Or(s.OIDC.JWKS, getenv("AUTHORITY_JWKS_URI"))
	switch {
	case s.usesOIDC() && (s.OIDC.Issuer == "" || s.OIDC.Audience == ""):
		return errors.New("OIDC needs both an issuer (--oidc-issuer or AUTHORITY_JWT_ISSUER) and an audience (--oidc-audience or AUTHORITY_JWT_AUDIENCE)")
	case (s.Certificate == "") != (s.Key == ""):
		return errors.New("TLS needs both --tls-cert and --tls-key")
	}
	if s.Database = cmp.Or(s.Database, getenv("DATABASE_URL")); s.Database != "" {
		s.Database, err = tuneDatabase(s.Database, getenv)
	}
	return err
}

func (s *Settings) usesOIDC() bool { return s.OIDC.Issuer+s.OIDC.Audience+s.OIDC.JWKS != "" }

// tuneDatabase puts the pool and TLS variables into the connection string.
func tuneDatabase(database string, getenv func(string) string) (string, error) {
	address, err := url.Parse(database)
	if err != nil || address.Scheme != "postgres" && address.Scheme != "postgresql" {
		return "", errors.New("the database must be a URL like postgres://USER:PASSWORD@HOST/DATABASE, with special characters percent-encoded")
	}
	query := address.Query()
	pool := cmp.Or(getenv("DB_POOL_MAX"), query.Get("pool_max_conns"), "20")
	if n, err := strconv.Atoi(pool); err != nil || n < 1 {
		return "", fmt.Errorf("DB_POOL_MAX is %q; want a whole number from 1", pool)
	}
	query.Set("pool_max_conns", pool)

	secure, secureErr := flag(getenv, "DATABASE_SSL", false)
	verified, err := flag(getenv, "DATABASE_SSL_REJECT_UNAUTHORIZED", true)
	switch {
	case secure && verified:
		query.Set("sslmode", "verify-full")
	case secure:
		query.Set("sslmode", "require")
	}
	address.RawQuery = strings.ReplaceAll(query.Encode(), "+", "%20") // PostgreSQL reads "+" as itself
	return address.String(), errors.Join(secureErr, err)
}

func flag(getenv func(string) string, name string, usual bool) (bool, error) {
	value, err := strconv.ParseBool(cmp.Or(getenv(name), strconv.FormatBool(usual)))
	if err != nil {
		return false, fmt.Errorf("%s is %q; want true or false", name, getenv(name))
	}
	return value, nil
}

//go:build unix

// Package pgtest runs a private PostgreSQL cluster for a test, on loopback and
// from the installed server programs.
package pgtest

import (
	"context"
	"crypto/rand"
	"fmt"
	"net"
	"os"
	"os/exec"
	"os/user"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/stretchr/testify/require"

	"github.com/ambit/ambit/internal/testenv"
)

// Cluster is a PostgreSQL server that ends with its test.
type Cluster struct {
	bin, dir string
	port     int
	owner    *syscall.Credential // nil unless we are root, as which PostgreSQL will not run
	server   *exec.Cmd
	exited   chan struct{}
}

// Start makes and starts a cluster.
func Start(t testing.TB) *Cluster {
	t.Helper()
	c := &Cluster{bin: programs(t), port: freePort(t), owner: owner(t)}
	var err error
	c.dir, err = os.MkdirTemp("", "ambit-postgres-") //nolint:usetesting // another user must be able to reach it
	require.NoError(t, err)
	t.Cleanup(func() {
		c.Kill()
		os.RemoveAll(c.dir)
	})
	if c.owner != nil {
		require.NoError(t, os.Chown(c.dir, int(c.owner.Uid), int(c.owner.Gid)))
	}
	output, err := c.command("initdb", "--no-sync", "--auth=trust", "--username=ambit", "--encoding=UTF8", "--locale=C", "-D", "data").CombinedOutput()
	require.NoError(t, err, "%s", output)
	c.Restart(t)
	return c
}

// Program is the path of one of PostgreSQL's programs.
func (c *Cluster) Program(name string) string { return filepath.Join(c.bin, name) }

func programs(t testing.TB) string {
	found, _ := filepath.Glob("/usr/lib/postgresql/*/bin/initdb")
	if len(found) == 0 {
		return filepath.Dir(testenv.Program(t, "initdb"))
	}
	return filepath.Dir(found[len(found)-1])
}

func owner(t testing.TB) *syscall.Credential {
	if os.Geteuid() != 0 {
		return nil
	}
	account, err := user.Lookup("postgres")
	if err != nil {
		testenv.Missing(t, "a user named postgres")
	}
	uid, _ := strconv.Atoi(account.Uid)
	gid, _ := strconv.Atoi(account.Gid)
	return &syscall.Credential{Uid: uint32(uid), Gid: uint32(gid)}
}

func freePort(t testing.TB) int {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	require.NoError(t, err)
	defer listener.Close()
	return listener.Addr().(*net.TCPAddr).Port
}

func (c *Cluster) command(name string, arguments ...string) *exec.Cmd {
	cmd := exec.Command(c.Program(name), arguments...)
	cmd.Dir, cmd.SysProcAttr = c.dir, &syscall.SysProcAttr{Credential: c.owner}
	return cmd
}

// Restart starts a cluster that was killed, and waits until it has recovered.
func (c *Cluster) Restart(t testing.TB) {
	t.Helper()
	log, err := os.Create(filepath.Join(c.dir, "log"))
	require.NoError(t, err)
	defer log.Close()
	server, exited := c.command("postgres", "-D", "data", "-h", "127.0.0.1", "-p", strconv.Itoa(c.port), "-k", ""), make(chan struct{})
	server.Stderr = log
	require.NoError(t, server.Start())
	c.server, c.exited = server, exited
	go func() {
		_ = server.Wait()
		close(exited)
	}()
	for deadline := time.Now().Add(2 * time.Minute); c.exec("SELECT") != nil; time.Sleep(20 * time.Millisecond) {
		if !c.running() || time.Now().After(deadline) {
			text, _ := os.ReadFile(log.Name())
			t.Fatalf("PostgreSQL did not start:\n%s", text)
		}
	}
}

func (c *Cluster) running() bool {
	select {
	case <-c.exited:
		return false
	default:
		return c.server != nil
	}
}

// Kill crashes the cluster: every process of it quits without flushing or
// finishing anything, and the next start recovers from the write-ahead log.
func (c *Cluster) Kill() {
	if c.running() {
		_ = c.server.Process.Signal(syscall.SIGQUIT)
		<-c.exited
	}
}

// NewURL makes an empty schema, and returns a connection string that uses it.
func (c *Cluster) NewURL(t testing.TB) string {
	t.Helper()
	name := "test_" + strings.ToLower(rand.Text())
	require.NoError(t, c.exec("CREATE SCHEMA "+name))
	return c.url() + "&options=-csearch_path%3D" + name
}

func (c *Cluster) url() string {
	return fmt.Sprintf("postgres://ambit@127.0.0.1:%d/postgres?sslmode=disable", c.port)
}

func (c *Cluster) exec(statement string) error { return Exec(c.url(), statement) }

// Exec runs SQL on a connection of its own.
func Exec(url, statement string) error {
	ctx, cancel := context.WithTimeout(context.Background(), time.Minute)
	defer cancel()
	conn, err := pgx.Connect(ctx, url)
	if err != nil {
		return err
	}
	defer conn.Close(ctx)
	_, err = conn.Exec(ctx, statement)
	return err
}

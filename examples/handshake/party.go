package main

import (
	"context"
	"fmt"
	"io"
	"os"
	"path/filepath"

	"github.com/ambit/ambit/attest"
	"github.com/ambit/ambit/audit"
	"github.com/ambit/ambit/did"
	"github.com/ambit/ambit/handshake"
	"github.com/ambit/ambit/store"
)

// issuer stands for what happens before the agents meet. In real use each
// principal keeps its own secret, and keys that both trust come from a ceremony.
type issuer struct {
	key     *attest.ProvingKey
	tree    attest.Tree
	secrets map[string]*attest.Secret
}

func newIssuer(ctx context.Context, principals ...string) (*issuer, error) {
	key, err := attest.Setup(ctx)
	if err != nil {
		return nil, err
	}
	i := &issuer{key: key, secrets: map[string]*attest.Secret{}}
	for _, principal := range principals {
		if i.secrets[principal], err = attest.NewSecret(principal); err != nil {
			return nil, err
		}
		if err := i.tree.Add(i.secrets[principal].Commitment()); err != nil {
			return nil, err
		}
	}
	return i, nil
}

func (i *issuer) proverFor(principal string) (*attest.Prover, error) {
	membership, err := i.tree.Membership(i.secrets[principal].Commitment())
	if err != nil {
		return nil, err
	}
	return attest.NewProver(i.key, i.secrets[principal], membership)
}

// provider is a host's DIDProvider: its keys, and the principal behind them.
type provider struct {
	*did.Keyring
	principal did.Principal
}

func (p provider) Principal(context.Context) (did.Principal, error) { return p.principal, nil }

type party struct {
	*handshake.Agent
	log     *audit.Log
	logPath string
}

func newParty(ctx context.Context, folder, agentType string, issuer *issuer, principal string, capabilities ...string) (*party, error) {
	prover, err := issuer.proverFor(principal)
	if err != nil {
		return nil, err
	}
	state := store.NewMemory()
	verifier, err := attest.NewVerifier(attest.VerifierConfig{
		Key:     issuer.key.VerifyingKey(),
		Issuers: attest.Issuers{"registry": {issuer.tree.Root()}},
		Store:   state,
	})
	if err != nil {
		return nil, err
	}
	keys := provider{did.NewMemoryProvider(), did.Principal{ID: principal, Commitment: prover.Commitment()}}
	signer, err := did.NewSigner(ctx, keys, agentType)
	if err != nil {
		return nil, err
	}
	p := &party{logPath: filepath.Join(folder, agentType+".jsonl")}
	if p.log, err = audit.Open(ctx, p.logPath, signer); err != nil {
		return nil, err
	}
	p.Agent, err = handshake.NewAgent(ctx, handshake.Config{
		Provider:     keys,
		AgentType:    agentType,
		Store:        state,
		Capabilities: capabilities,
		MinTrust:     handshake.ZKPAttested,
		Prover:       prover,
		Verifier:     verifier,
		Log:          p.log,
	})
	return p, err
}

func (p *party) verifyLog(ctx context.Context, out io.Writer) error {
	file, err := os.Open(p.logPath)
	if err != nil {
		return err
	}
	defer file.Close()
	report, err := audit.Verify(ctx, file, p.DID())
	if err != nil {
		return err
	}
	fmt.Fprintf(out, "the %s's log verifies: %d entries\n", p.DID().AgentType(), report.Entries)
	return nil
}

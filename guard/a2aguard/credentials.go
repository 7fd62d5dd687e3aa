package a2aguard

import (
	"encoding/base64"
	"fmt"

	"github.com/a2aproject/a2a-go/v2/a2asrv"

	"github.com/ambit/ambit/authority"
	"github.com/ambit/ambit/guard"
	"github.com/ambit/ambit/internal/strictjson"
)

// a2a-go keeps the names of service parameters in lower case.
const (
	chainParam = "ambit-chain"
	proofParam = "ambit-proof"
)

// readCredentials returns, with an error, empty credentials, which a guard denies.
// They are never nil, for that would make the call the guard's own agent's.
func readCredentials(params *a2asrv.ServiceParams) (*guard.Credentials, error) {
	chain, err := readParam(params, chainParam)
	if err != nil {
		return new(guard.Credentials), err
	}
	proof, err := readParam(params, proofParam)
	if err != nil {
		return new(guard.Credentials), err
	}
	credentials := &guard.Credentials{Chain: chain}
	if err := strictjson.UnmarshalClosed(proof, &credentials.Proof); err != nil {
		return new(guard.Credentials), fmt.Errorf("%s: %w", proofParam, err)
	}
	return credentials, nil
}

func readParam(params *a2asrv.ServiceParams, name string) ([]byte, error) {
	values, _ := params.Get(name)
	if len(values) != 1 {
		return nil, fmt.Errorf("want one %s header, got %d", name, len(values))
	}
	data, err := base64.RawURLEncoding.DecodeString(values[0])
	if err != nil {
		return nil, fmt.Errorf("%s: %w", name, err)
	}
	return data, nil
}

// checkNarrowing refuses a chain with a link that is wider than the one above.
// Such a link gains nothing, but whoever signed it tried to.
func checkNarrowing(data []byte) error {
	chain, err := authority.ParseChain(data)
	if err != nil {
		return err
	}
	terms, err := chain.Terms()
	if err != nil {
		return err
	}
	for i := 1; i < len(terms); i++ {
		if err := authority.CanDelegate(terms[i-1], terms[i]); err != nil {
			return fmt.Errorf("link %d (%.100s): %w", i, terms[i].ContractID, err)
		}
	}
	return nil
}

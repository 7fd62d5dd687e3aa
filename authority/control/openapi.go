package control

import (
	_ "embed"
	"net/http"
)

// OpenAPI is the OpenAPI 3.1 document of a Server, in JSON.
func OpenAPI() []byte { return []byte(openAPI) }

//go:embed openapi.json
var openAPI string

func (c *call) openAPI() (reply, error) { return reply{status: http.StatusOK, body: OpenAPI()}, nil }

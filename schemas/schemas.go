// Package schemas embeds the JSON Schemas of the documents that Ambit reads and
// writes, one folder for each protocol.
package schemas

import "embed"

// FS holds the schemas, by names such as "authority/contract.schema.json".
//
//go:embed */*.schema.json
var FS embed.FS

package control

import (
	"cmp"
	"net/http"
	"strconv"

	"github.com/ambit/ambit/store"
)

// Page is a part of a list. If there is more, pass Next as the parameter "after".
type Page[T any] struct {
	Items []T    `json:"items"`
	Next  string `json:"next,omitempty"`
}

const (
	usualPage   = "100"
	largestPage = 500
)

func (c *call) list[T any](k kind) (page Page[T], err error) {
	query := c.request.URL.Query()
	limit, err := strconv.Atoi(cmp.Or(query.Get("limit"), usualPage))
	if err != nil || limit < 1 {
		return page, badRequest("limit_invalid")
	}
	limit = min(limit, largestPage)
	records, err := c.store.List(c.ctx, c.now, store.Query{Space: k.key(c.Tenant, "").Space, After: query.Get("after"), Limit: limit + 1})
	if err != nil {
		return page, err
	}
	if len(records) > limit {
		records, page.Next = records[:limit], records[limit-1].Key.Name
	}
	for _, record := range records {
		item, err := decodeRecord[T](record)
		if err != nil {
			return page, err
		}
		page.Items = append(page.Items, item.value)
	}
	return page, nil
}

func respondPage[T any](page Page[T], err error) (reply, error) {
	if err != nil {
		return reply{}, err
	}
	return respond(http.StatusOK, page)
}

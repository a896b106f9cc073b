package sim

import (
	"slices"
	"strconv"
)

const maxPageSize = 1000

func (chatAPI) listing(x *exchange) object {
	data := []object{}
	for _, name := range x.listed() {
		data = append(data, object{"id": name, "object": "model", "created": 1721172741, "owned_by": "system"})
	}
	return object{"object": "list", "data": data}
}

func (anthropicAPI) listing(x *exchange) object {
	names, more := x.page("after_id", "limit", 20)
	data := []object{}
	for _, name := range names {
		data = append(data, object{"type": "model", "id": name, "display_name": name, "created_at": "2025-10-01T00:00:00Z"})
	}
	page := object{"data": data, "has_more": more, "first_id": nil, "last_id": nil}
	if len(names) > 0 {
		page["first_id"], page["last_id"] = names[0], names[len(names)-1]
	}
	return page
}

func (geminiAPI) listing(x *exchange) object {
	names, more := x.page("pageToken", "pageSize", 50)
	models := []object{}
	for _, name := range names {
		models = append(models, object{"name": "models/" + name, "displayName": name, "supportedGenerationMethods": []string{"generateContent"}})
	}
	page := object{"models": models}
	if more {
		page["nextPageToken"] = names[len(names)-1]
	}
	return page
}

func (x *exchange) listed() []string {
	if len(x.Models) == 0 {
		return []string{"gpt-4o-mini"}
	}
	return x.Models
}

// page returns the models that follow the one named in the cursor parameter.
func (x *exchange) page(cursorParam, sizeParam string, size int) (names []string, more bool) {
	query := x.http.URL.Query()
	if asked, err := strconv.Atoi(query.Get(sizeParam)); err == nil && asked > 0 {
		size = min(asked, maxPageSize)
	}
	names = x.listed()
	names = names[slices.Index(names, query.Get(cursorParam))+1:]
	return names[:min(size, len(names))], len(names) > size
}

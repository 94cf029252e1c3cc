// Package api holds what Kerf's programs say to each other through Kubernetes:
// resource, label and annotation names, requests, grants, inventories and usage reports.
package api

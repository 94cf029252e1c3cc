// Package manual checks that every reference to a page of the manual, or within one, leads somewhere.
package manual

package registry

import (
	"cmp"
	"slices"
	"strings"

	"github.com/minikafka/minikafka/registry/schema"
)

var levels = []string{
	"NONE", "BACKWARD", "BACKWARD_TRANSITIVE", "FORWARD", "FORWARD_TRANSITIVE", "FULL", "FULL_TRANSITIVE",
}

// Config is the settings of a subject, a context or the whole registry.
type Config struct {
	Level string `json:"compatibilityLevel,omitempty"`
	// Group names a property of the metadata. Only versions with the same value of it are compared.
	Group     string `json:"compatibilityGroup,omitempty"`
	Normalize *bool  `json:"normalize,omitempty"`
	Alias     string `json:"alias,omitempty"`
	// ValidateNewSchemas, if false, lets a new Avro schema have the faults that an imported one may.
	ValidateNewSchemas *bool `json:"validateNewSchemas,omitempty"`

	DefaultMetadata  Object `json:"defaultMetadata,omitempty"`
	OverrideMetadata Object `json:"overrideMetadata,omitempty"`
	DefaultRuleSet   Object `json:"defaultRuleSet,omitempty"`
	OverrideRuleSet  Object `json:"overrideRuleSet,omitempty"`

	// These are kept only with the value that says what this registry does anyway.
	Policy         string `json:"compatibilityPolicy,omitempty"`
	ValidateFields *bool  `json:"validateFields,omitempty"`
	ValidateRules  *bool  `json:"validateRules,omitempty"`
	AliasForDeks   string `json:"aliasForDeks,omitempty"`
}

func (c Config) over(base Config) Config {
	return Config{
		Level:              cmp.Or(c.Level, base.Level),
		Group:              cmp.Or(c.Group, base.Group),
		Normalize:          cmp.Or(c.Normalize, base.Normalize),
		Alias:              cmp.Or(c.Alias, base.Alias),
		DefaultMetadata:    cmp.Or(c.DefaultMetadata, base.DefaultMetadata),
		OverrideMetadata:   cmp.Or(c.OverrideMetadata, base.OverrideMetadata),
		DefaultRuleSet:     cmp.Or(c.DefaultRuleSet, base.DefaultRuleSet),
		OverrideRuleSet:    cmp.Or(c.OverrideRuleSet, base.OverrideRuleSet),
		Policy:             cmp.Or(c.Policy, base.Policy),
		ValidateFields:     cmp.Or(c.ValidateFields, base.ValidateFields),
		ValidateNewSchemas: cmp.Or(c.ValidateNewSchemas, base.ValidateNewSchemas),
		ValidateRules:      cmp.Or(c.ValidateRules, base.ValidateRules),
		AliasForDeks:       cmp.Or(c.AliasForDeks, base.AliasForDeks),
	}
}

func (c Config) tidy() Config {
	c.DefaultMetadata, c.OverrideMetadata = tidyMetadata(c.DefaultMetadata), tidyMetadata(c.OverrideMetadata)
	c.DefaultRuleSet, c.OverrideRuleSet = tidyRules(c.DefaultRuleSet), tidyRules(c.OverrideRuleSet)
	return c
}

func (c Config) check() error {
	if c.Level != "" && !slices.Contains(levels, c.Level) {
		return BadLevel.Errorf("Invalid compatibility level %.40q; choose from %s", c.Level, strings.Join(levels, ", "))
	}
	if setting := c.absentFeature(); setting != "" {
		return NotPermitted.Errorf("This registry does not implement %s; leave it out", setting)
	}
	if size := len(marshal(c)); size > schema.MaxTextBytes {
		return BadSchema.Errorf("Invalid configuration: it has %d bytes, and the limit is %d", size, schema.MaxTextBytes)
	}
	if err := cmp.Or(
		c.DefaultMetadata.checkIsObject("metadata"), c.OverrideMetadata.checkIsObject("metadata"),
		checkRules(c.DefaultRuleSet), checkRules(c.OverrideRuleSet),
	); err != nil {
		return BadSchema.Errorf("Invalid configuration: %w", err)
	}
	return nil
}

// absentFeature names a setting that asks for what this registry does not do.
func (c Config) absentFeature() string {
	switch {
	case c.Policy != "" && !strings.EqualFold(c.Policy, "STRICT"):
		return "a compatibilityPolicy other than STRICT"
	case c.ValidateFields != nil && *c.ValidateFields:
		return "validateFields=true"
	case c.ValidateRules != nil && !*c.ValidateRules:
		return "validateRules=false"
	case c.AliasForDeks != "":
		return "aliasForDeks"
	}
	return ""
}

func (c Config) inOneGroup(a, b *Schema) bool {
	return c.Group == "" || a.property(c.Group) == b.property(c.Group)
}

// Package config knows Kafka's settings: their names, types, defaults and synonyms, and which value wins.
//
// A [Static] is what a node starts with. [Layers] puts the cluster's dynamic settings on top of it, and resolves
// them into the plain structs [Broker], [Topic] and [Group]. What stays true:
//   - The strongest layer wins: topic or group, this broker, the cluster default, the static settings, the built-in
//     default. Within a layer, synonyms go in order: milliseconds, minutes, hours.
//   - Only overrides are stored. Everything else is resolved again after each change.
//   - Values are checked on the way in, so resolving cannot fail.
//   - Nothing here changes once it is built. Do not write to a struct, slice or map that this package returns.
//   - A secret is never part of a [Setting], an [Entry], a warning or an error.
//
// Programs that embed a broker use package lab, and need only [Load] or [New] from here, for its Options.Config.
package config

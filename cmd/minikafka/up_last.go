package main

// This file is what up remembers of its last start, and what follows from that for the next.

import (
	"cmp"
	"crypto/rand"
	"errors"
	"fmt"
	mathrand "math/rand/v2"
	"net"
	"net/url"
	"slices"
	"strconv"

	"github.com/minikafka/minikafka/cmd/minikafka/internal/edit"
	"github.com/minikafka/minikafka/cmd/minikafka/internal/home"
	"github.com/minikafka/minikafka/config"
	"github.com/minikafka/minikafka/internal/disk"
	"github.com/minikafka/minikafka/internal/network"
	"github.com/minikafka/minikafka/lab"
)

const lastStartFile = "last-start.json"

// lastStart is zero before the first.
type lastStart struct {
	Settings edit.Settings `json:"settings"`
	Policy   edit.Policy   `json:"policy"`
	Broker   home.Broker   `json:"broker"`
	Dirs     []string      `json:"dirs"`
}

func readLastStart(h home.Home) (*lastStart, error) {
	last, err := home.Read[lastStart](h, lastStartFile)
	return &last, disk.IgnoreMissing(err)
}

// settings leave out the token that the broker has already, which a shell has from minikafka env.
func (u *upCommand) settings(o *lab.Options, last *lastStart) edit.Settings {
	settings := edit.SettingsOf(o, u.LogLevel)
	if token := o.Config.Broker().HTTPToken; token == "" || token == last.Broker.Token {
		delete(settings, httpTokenKey)
		if hash, had := last.Settings[httpTokenKey]; had && token != "" {
			settings[httpTokenKey] = hash
		}
	}
	return settings
}

// keepsData reports whether a start with these settings finds the data of the last.
func (last *lastStart) keepsData(settings edit.Settings) bool {
	dir := settings["data"]
	return dir != "" && dir == last.Settings["data"] && slices.ContainsFunc(last.Dirs, holdsFiles)
}

// checkBrokers refuses, while the old broker still runs, what the data folder would refuse to the new one.
func (last *lastStart) checkBrokers(o *lab.Options, settings edit.Settings) error {
	from, to := last.Settings["brokers"], settings["brokers"]
	if from == to || !last.keepsData(settings) || o.Snapshot != "" && o.Brokers == 0 {
		return nil
	}
	return fmt.Errorf("brokers cannot change from %s to %s while the data in %s is kept, so nothing was changed. "+
		"Name another folder with data, or run minikafka down and delete that one", from, to, last.Dirs[0])
}

// keepAddresses gives each listener that may have any port the one that it had, and the HTTP API its token.
func (last *lastStart) keepAddresses(o *lab.Options) (err error) {
	settings := o.Config.Broker()
	values := map[string]string{}
	keep := func(key, address, lastURL string) {
		host, port, _ := net.SplitHostPort(address)
		had, err := url.Parse(lastURL)
		if err != nil || lastURL == "" || address == "off" || settings.IsSet(key) && port != "0" {
			return
		}
		if last.Settings[key] != "" && last.Settings[key] != address { // It was chosen, and no longer is.
			return
		}
		if address := net.JoinHostPort(host, had.Port()); isFree(address) {
			values[key] = address
		} else {
			o.Logger.Warn(address + moves)
		}
	}
	keep(httpListenerKey, settings.HTTPListener, last.Broker.HTTP)
	if settings.SchemaRegistry {
		if !settings.IsSet(registryListenerKey) && settings.Listeners[0].Port == 0 { // As if the port were still 0.
			values[registryListenerKey] = "127.0.0.1:0"
		}
		keep(registryListenerKey, settings.SchemaRegistryListener, last.Broker.Registry)
	}
	if len(o.Users) > 0 || settings.TellsClientsApart() { // The HTTP API would be off, and with it the subcommands.
		values[httpTokenKey] = cmp.Or(settings.HTTPToken, last.Broker.Token, rand.Text())
		values[httpListenerKey] = cmp.Or(values[httpListenerKey], orAnyPort(settings))
	}
	if o.Config, err = last.keepPorts(o); err != nil {
		return err
	}
	o.Config, err = o.Config.With("minikafka up", values)
	return err
}

// keepPorts turns a Kafka port of 0 into a run of free ports, which one number can name at the next start.
func (last *lastStart) keepPorts(o *lab.Options) (*config.Static, error) {
	listeners := o.Config.Broker().Listeners
	first := listeners[max(0, slices.IndexFunc(listeners, func(l config.Listener) bool { return !l.Controller }))]
	if first.Port != 0 {
		return o.Config, nil
	}
	areFree := func(port int) bool {
		for i := range max(o.Brokers, 1) {
			if !isFree(net.JoinHostPort(first.Host, strconv.Itoa(port+i))) {
				return false
			}
		}
		return true
	}
	if len(last.Broker.Bootstrap) > 0 {
		_, text, _ := net.SplitHostPort(last.Broker.Bootstrap[0])
		if port, err := strconv.Atoi(text); err == nil && areFree(port) {
			return o.Config.WithPort(port)
		}
		o.Logger.Warn(last.Broker.Bootstrap[0] + moves)
	}
	// Systems give outgoing connections the ports from 32768 up, so one of those would soon be taken.
	const lowest, span, tries = 28_000, 4_700, 100
	for range tries {
		if port := lowest + mathrand.IntN(span); areFree(port) {
			return o.Config.WithPort(port)
		}
	}
	return nil, errors.New("no run of free ports was found; choose one with --port")
}

// orAnyPort spells out the HTTP address that the broker would choose.
func orAnyPort(settings *config.Broker) string {
	if settings.IsSet(httpListenerKey) || isFree(settings.HTTPListener) {
		return settings.HTTPListener
	}
	return "127.0.0.1:0"
}

const moves = " has been taken since the last start, so the broker moves; run minikafka env again"

func isFree(address string) bool {
	socket, err := network.OS{}.Listen(address)
	return err == nil && socket.Close() == nil
}

// Package simulation runs whole clusters, with the real controller, partition, coordinator and log code, over a fake
// network and fake disks in a testing/synctest bubble. It breaks them at random while clients work, mends them, and
// checks what the clients saw against what is stored.
//
// SIM_HISTORIES sets how many histories run, and SIM_SEED the first seed. A seed repeats the choice of faults, though
// not the order in which goroutines run.
package simulation

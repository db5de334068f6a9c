package console

import "fmt"

// ExitError ends the program with a status, and without a message.
type ExitError int

func (s ExitError) Error() string { return fmt.Sprint("exit status ", int(s)) }

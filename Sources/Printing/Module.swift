// The module Printing.

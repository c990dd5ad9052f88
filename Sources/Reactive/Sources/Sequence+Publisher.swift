extension Sequence {
  /// A publisher of the elements. It reads one ahead of the demand, to finish right after the last.
  @inlinable public var publisher: AnyPublisher<Element, Never> {
    // This much is inlined so that the iterator is specialized, which makes it many times as fast.
    AnyPublisher(iterating: {
      var iterator = makeIterator()
      return { iterator.next() }
    })
  }
}

extension AnyPublisher where Failure == Never {
  /// - Parameter start: is called for each subscriber, and returns what gives the next element.
  @usableFromInline init(iterating start: @escaping () -> () -> Output?) {
    self.init(connect: { outlet in
      let next = start()
      var readAhead = next()
      outlet.drive {
        var upcoming = readAhead.take()
        while outlet.room > .none, let element = upcoming {
          outlet.send(element)
          if outlet.isOpen { upcoming = next() }
        }
        readAhead = upcoming
        if upcoming == nil { outlet.complete(.finished) }
      }
    })
  }
}

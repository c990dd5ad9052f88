/// Every step that a stream can have, in the order in which the schema lists them.
package let standardSteps: [any StepKind.Type] = [
  FilterStep.self,
  MapStep.self,
  SplitStep.self,
  RemoveDuplicatesStep.self,
  DistinctStep.self,
  DebounceStep.self,
  ThrottleStep.self,
  DelayStep.self,
  CollectStep.self,
  ScanStep.self,
  DropFirstStep.self,
  PrefixStep.self,
  PrintStep.self,
  FlatMapStep.self,
  SwitchToLatestStep.self,
]

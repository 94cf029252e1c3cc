// Lists the names by which each thing can be found, in lower case.

// domainName is what finds the nodes of one rack or zone, and nothing else: "zone=east".
export const domainName = (label, value) => `${label.split("/").pop()}=${value}`;

// kept remembers the list for each thing, since every keystroke asks for all of them.
function kept(list) {
  const lists = new Map();
  return (thing) => lists.get(thing) ?? lists.set(thing, list(thing).filter(Boolean).map((name) => name.toLowerCase())).get(thing);
}

// namesIn takes queues and nodes by name, and the rest as they are in the cluster.
export function namesIn(cluster) {
  const domains = (name) => Object.entries(cluster.node.get(name)?.domains ?? {}).flatMap(([label, value]) => [value, domainName(label, value)]);
  return {
    queue: kept((name) => cluster.lineage(name).flatMap((each) => [each, `queue:${each}`])),
    node: kept((name) => [name, ...domains(name)]),
    card: kept(({ uuid, model }) => [uuid, ...model.split(" "), ...model.split(/[ -]/)]),
    pod: kept(({ namespace, pod, group, scheduler, cause }) => [namespace, pod, `${namespace}/${pod}`, group, group && `${namespace}/${group}`, scheduler, cause]),
    wait: kept(({ namespace, name, members, reason }) => [namespace, reason, ...[name, ...members].flatMap((each) => [each, `${namespace}/${each}`])]),
  };
}

"""Graphs in the DOT language."""

CLUSTERS = r"""/* A comment may come first. */
strict digraph "net" {
    node [shape=box];
    a [label="Load\nsize 3 &amp; more", threads=4];
    subgraph cluster_0 {
        label="encoder";
        b [shape=record, label="{<in> Mix|left \| right}"];
        subgraph cluster_1 {
            label="inner";
            c [label=<<TABLE><TR><TD><B>Scale</B><BR/>by &#50;</TD></TR><TR><TD>out:</TD><TD>(1, 3)</TD></TR></TABLE>>];
            "add.7";
        }
    }
    a -> b:in [label="first"];
    b -> {c "add.7"} -> d;
    a -> b;
}
"""
RING = "digraph { a -> b -> c -> a; c -> c }"
UNDIRECTED = "graph { a -- b -- c -- a }"


# Labels as XLA and torchview write them.
NETWORK = r"""digraph {
  q [label="p0.1 \n f32[2,4,5,3]"]
  k [label=<<b>Parameter 1</b><br/>f32[2,4,3,5]{3,2,1,0}>]
  scores [label="dot.2 \n f32[2,4,5,5]"]
  fc [label=<<TABLE><TR><TD>Linear<BR/>depth:1</TD><TD>input:</TD><TD>(2, 4, 5, 5)</TD></TR>
      <TR><TD>output: </TD><TD>(2, 4, 5, 7)</TD></TR></TABLE>>]
  conv [label="Conv2d\noutput: (2, 8, 5, 7)"]
  mul [label=<<b>mul.3</b><br/>reshape<br/>f32[2,280]{1,0}>]
  k -> scores
  q -> scores -> fc -> conv -> mul
}"""


def fuzz_targets(folder):
    return [("graph.dot", [text.encode() for text in (CLUSTERS, RING, UNDIRECTED, NETWORK)], "")]

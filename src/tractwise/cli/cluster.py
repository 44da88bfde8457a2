"""The `cluster` command."""

from typing import Annotated

from typer import Option

from tractwise.cli.options import DataArgument, LexiconOption, ModelOption, OutputTable


def cluster(
    data: DataArgument,
    output: OutputTable,
    by: Annotated[
        str, Option(metavar="NAME", help="tract (oral and pharyngeal length), vtl (their sum) or acoustic.")
    ] = "tract",
    clusters: Annotated[
        int | None, Option(metavar="N", help="How many clusters. The default is five, or fewer for few speakers.")
    ] = None,
    tree: Annotated[bool, Option("--tree", help="Split each cluster into five again, down to a few speakers.")] = False,
    threshold: Annotated[
        float | None,
        Option(metavar="D", help="Split until speakers are on average this near their centre, in cm for lengths."),
    ] = None,
    model: ModelOption = None,
    lexicon: LexiconOption = None,
) -> None:
    """Group speakers by the size of their vocal tracts, or by how they sound."""
    from tractwise.jobs import cluster as job

    table = job.cluster(
        data, output, by=by, clusters=clusters, tree=tree, threshold=threshold, model=model, lexicon=lexicon
    )
    print(f"Put {table['cluster'].count()} speakers in {table['cluster'].nunique()} clusters: {output}")

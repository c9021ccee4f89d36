CUES = {
    "opener": "^sí | ^vale | ^por favor | ^y | ^pero | ^ahora | ^además | ^bueno | ^hola | ^puedes | ^por cierto",
    "chore": """
        continúa | continua | continuar | sigue | seguimos | adelante | sí | vale | gracias | por favor | dale | hazlo
        hola | donde lo dejamos
    """,
    "assent": "^sí | ^claro | ^de acuerdo | ^gracias",
    "task": """
        ^añade | ^agrega | ^implementa | ^arregla | ^corrige | ^escribe | ^crea | ^haz | ^elimina | ^cambia
        ^refactoriza | necesitamos | necesito | quiero
    """,
    "standing": """
        ^nunca | ^siempre | ^jamás | usa siempre | ejecuta siempre | no toques nunca | no uses nunca | a partir de ahora
        de ahora en adelante | ^recuerda | bajo ningún concepto | prohibido
    """,
    "forbid": """
        ^nunca | ^jamás | no toques | no uses | no modifiques | no cambies | no edites | no hagas | no toques nunca
        no uses nunca | ^evita | prohibido
    """,
    "preference": "prefiero | preferimos | ^mantén",
    "wish": "debería* | debe | deben | asegúrate | en lugar de | en vez de",
    "choice": "^usa | ^utiliza | usemos | usaremos | vamos a usar | vamos con | nos quedamos con",
    "reversal": """
        ^mejor | al final | en su lugar | en lugar de | en vez de | ya no | cambio de planes | pensándolo bien
        ya puedes
    """,
    "general": "ningún | ninguna | nada | todos | todas | cada | en este proyecto",
    "hedge": "quizá* | tal vez | creo que | a lo mejor | no hace falta",
    "once": "por ahora | esta vez | hoy | de momento | todavía",
    "shift": "^ahora | otra cosa | otro tema | nueva tarea | pasemos a",
    "request": "por favor | puedes | podrías | ^por qué",
    "paste": "aquí está | siguiente | salida | mensaje | correo",
    "errand": "^ejecuta | ^actualiza | ^abre | ^responde",
    "workflow": "pruebas | rama | documentación",
    "upkeep": "commitea* | fusiona*",
    "sharing": "hacer push",
    "later": "más tarde | más adelante | para después | mañana | pospuest*",
    "announce": "^déjame | ^voy a",
    "step": """
        siguiente paso | siguientes pasos | próximo paso | próximos pasos | pendiente* | falta | faltan | queda por
        todavía no | aún no
    """,
    "offer": "quieres que | prefieres | debo | cuál",
    "options": "opciones | alternativas",
    "proposal": "podría | podríamos | recomiendo | sugiero",
    "pleasantry": "algo más | avísame",
    "done": """
        listo | hecho | corregido | arreglado | añadido | agregado | implementado | creado | eliminado | actualizado
        añadí | corregí
    """,
    "green": "pruebas pasan | tests pasan",
    "decision": "decidí | decidimos | elegí | a propósito | no funcionó | descarté | descartad*",
    "decisions": "decisiones",
    "contrast": "en lugar de | en vez de | ya no",
    "cause": "porque | debido a | la causa | ya que",
    "constraint": "solo | sólo | por defecto | importante | requiere",
    "trouble": "falla* | fallo* | roto | no funciona",
    "lingering": "problema conocido | sigue fallando",
    "verification": "verificación | pruebas",
    "manual": "a mano",
    "background": "contexto | objetivo",
    "passing": "actualmente | por ahora | hasta ahora",
    "filler": "resumen | listo | hecho | cambios | tienes razón | perfecto | entendido",
    "routine": "pruebas pasan | tests pasan",
    "anaphor": "^esto | ^eso | ^ambos",
    "link": "^pero | ^entonces | ^sin embargo | ^así que | ^por eso",
    "pointer": "esto | eso | aquí | ahí",
    "neutral": "no sé | sin errores | nunca funciona | siempre falla | nunca he",
}

GRAMMAR = """
ahora al como con de del el ella en es esa ese eso esta este esto está están favor ha hay he la las le lo los me mi
muy más para pero por puedes que qué se ser si sin su sus sí también te un una y ya
"""
